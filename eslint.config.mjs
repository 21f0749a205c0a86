import { createRequire } from "node:module";

// The linter's packages are in .tools/, so that the project itself has no node_modules.
const require = createRequire(new URL(".tools/eslint/", import.meta.url));
const globals = require("globals");

export default [
  require("@eslint/js").configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: "error", "prefer-const": "error" } },
  { files: ["internal/web/**", "**/client.js"], languageOptions: { globals: globals.browser } },
];

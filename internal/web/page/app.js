// The frame: login, navigation and language.
import { call, LoggedOut, logIn, login } from "./daemon.js";
import { card, fill, h, soft } from "./dom.js";
import { history, inbox, rooms } from "./lists.js";
import { now } from "./now.js";
import { setUp } from "./setup.js";
import { language, t } from "./words.js";

const header = /** @type {HTMLElement} */ (document.querySelector("header"));
const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const trouble = h("p", { className: "outcome failed", role: "alert" });
let leaving = new AbortController();

/** @returns {Record<string, [string, (signal: AbortSignal) => Node[]]>} */
const views = () => ({
  now: [t("Now", "当前"), now],
  history: [t("History", "历史"), history],
  sms: [t("SMS", "短信"), login().changes ? inbox : onlyLooking],
  rooms: [t("Rooms", "房间"), rooms],
  setup: [t("Set-up", "设置"), login().changes ? setUp : onlyLooking],
});

const onlyLooking = () => [
  card(t("This login only looks", "当前登录仅可查看"), null, soft(t("Run “earshot ui” in a terminal to read SMS or change things.", "如需查看短信或修改设置，请在终端运行 “earshot ui”。"))),
];

/** @param {string} [current] */
function showHeader(current) {
  document.documentElement.lang = language();
  const tabs = Object.entries(views()).map(([name, [label]]) => h("a", { href: `#${name}`, ariaCurrent: name === current ? "page" : null }, label));
  const other = h("button", { lang: t("zh", "en") }, t("中文", "English"));
  other.onclick = () => {
    localStorage.setItem("language", other.lang);
    show();
  };
  const focused = [...header.querySelectorAll("a, button")].findIndex((control) => control === document.activeElement);
  fill(header, h("h1", {}, h("img", { src: "icon.svg", alt: "" }), "Earshot"), h("nav", {}, ...(current ? tabs : [])), other);
  [...tabs, other][focused]?.focus();
}

/** @param {unknown} error */
function showLoggedOut(error) {
  leaving.abort();
  showHeader();
  const how = t("Run “earshot ui” in a terminal to open this page.", "请在终端运行 “earshot ui” 打开此页面。");
  fill(main, card(error instanceof LoggedOut ? t("You are not logged in", "尚未登录") : t("Earshot is not answering", "Earshot 没有响应"), null, soft(how)));
}

async function show() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  try {
    await logIn();
    const asked = location.hash.slice(1);
    const name = Object.hasOwn(views(), asked) ? asked : (await call("status")).channels.length > 0 ? "now" : "setup";
    if (signal.aborted || location.hash.slice(1) !== asked) return;
    window.history.replaceState(null, "", `#${name}`); // Or a reload in the middle of set-up would land elsewhere.
    showHeader(name);
    fill(main, trouble, ...views()[name][1](signal));
  } catch (error) {
    showLoggedOut(error);
  }
}

addEventListener("hashchange", show);
addEventListener("daemon", (event) => {
  const error = /** @type {CustomEvent} */ (event).detail;
  if (error instanceof LoggedOut) showLoggedOut(error);
  else if (error instanceof TypeError) fill(trouble, t("Earshot is not answering, so this may be out of date.", "Earshot 没有响应，以下内容可能已过时。"));
  else fill(trouble, error?.message);
});
show();

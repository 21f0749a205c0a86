// The page's two languages. Each phrase gives both where it is used.

export const language = () => localStorage.getItem("language") ?? (navigator.language.startsWith("zh") ? "zh" : "en");

/**
 * @param {string} en
 * @param {string} zh
 */
export const t = (en, zh) => (language() === "zh" ? zh : en);

/** @param {string | number} time */
export function when(time) {
  const date = new Date(time);
  const day = date.toDateString() === new Date().toDateString() ? {} : /** @type {const} */ ({ month: "short", day: "numeric" });
  return date.toLocaleString(language(), { ...day, hour: "2-digit", minute: "2-digit", hour12: false });
}

/** @param {...unknown} parts */
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

/** @type {Record<string, string>} */
const hosts = { pi: "Pi", claude: "Claude Code", codex: "Codex" };

/** @param {string} nameOrKey */
export function hostLabel(nameOrKey) {
  const [name] = nameOrKey.split(":");
  return hosts[name] ?? name;
}

/**
 * Each state that the daemon reports, with its colour and its words.
 * @type {Record<string, [string, string, string]>}
 */
export const states = {
  running: ["green", "Running", "运行中"],
  "needs-credential": ["yellow", "Needs a credential", "需要凭据"],
  stopped: ["red", "Stopped", "已停止"],
  absent: ["", "Not set up", "未设置"],
  idle: ["", "Idle", "空闲"],
  background: ["green", "In the background", "后台任务中"],
  open: ["yellow", "Waiting", "等待回答"],
  sent: ["green", "Answer sent", "已发送回答"],
  delivered: ["green", "Delivered", "已送达"],
  pending: ["yellow", "Queued", "排队中"],
  held: ["yellow", "Held", "已暂存"],
  merged: ["yellow", "In a digest", "已并入摘要"],
  unconfirmed: ["yellow", "Unconfirmed", "未确认"],
  failed: ["red", "Failed", "失败"],
  expired: ["red", "Expired", "已过期"],
  dropped: ["", "Not sent", "未发送"],
  paused: ["", "Paused", "已暂停"],
  connected: ["green", "Connected", "已连接"],
};

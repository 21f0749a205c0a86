// What is going on, and whether anything is wrong.
import { call } from "./daemon.js";
import { card, fill, follow, h, light, list, row, soft, stack } from "./dom.js";
import { dotted, hostLabel, t, when } from "./words.js";

/** @import {Health, State} from "./daemon.js" */

/** @param {State} state */
function verdict({ settingsProblem, channels, listeners, asks }) {
  if (channels.length === 0) return t("Your phone is not connected yet.", "还没有连接手机。");
  if (settingsProblem || [...channels, ...listeners].some((part) => part.state !== "running")) return t("Something needs mending.", "有问题需要处理。");
  return asks.length > 0 ? t("An agent is waiting for you.", "有智能体在等你。") : t("All is well.", "一切正常。");
}

/** @param {Health} part */
function healthRow(part) {
  const facts = dotted(
    part.fallback && t("fallback", "备用"),
    part.backlog && t(`${part.backlog} waiting`, `${part.backlog} 条待发`),
    part.lastPoll && t("last poll ", "上次轮询 ") + when(part.lastPoll),
  );
  return row(light(part.state), part.name, soft(facts), ...fault(part));
}

/** @param {import("./daemon.js").Fault} part */
export const fault = ({ cause = "", cure = "", causeZh = cause, cureZh = cure }) => [
  cause && h("p", {}, t(cause, causeZh)),
  soft(cure && t(`Cure: ${cure}`, `解决办法：${cureZh}`)),
];

/** @param {State} state */
function sections(state) {
  const titleOf = (key = "") => state.sessions.find((session) => session.key === key)?.title ?? t("a script", "脚本");
  const asks = state.asks.map((ask) =>
    row(light(ask.state), h("code", {}, `${ask.kind === "approval" ? "✋" : "❓"} ${ask.summary}`), soft(dotted(titleOf(ask.session), when(ask.opened)))),
  );
  const sessions = state.sessions.map((s) => row(light(s.state), s.title, soft(dotted(hostLabel(s.host), s.place, when(s.updated)))));
  const parts = [...state.channels, ...state.listeners].map(healthRow);
  if (state.settingsProblem) {
    const cure = t("mend that line; the last good settings stay in force", "请修改该行；在此之前沿用上一份正确的设置");
    parts.unshift(row(light("stopped"), t("Settings", "设置"), ...fault({ cause: state.settingsProblem, cure })));
  }
  return [
    h("p", "verdict", verdict(state)),
    asks.length > 0 && card(t("Waiting for an answer", "等待回答"), null, list(asks, "")),
    card(t("Sessions", "会话"), null, list(sessions, t("No agent is open right now.", "目前没有打开的智能体。"))),
    card(
      t("Health", "运行状况"),
      soft(state.mutedUntil && t("Muted until ", "静音至 ") + when(state.mutedUntil)),
      list(parts, t("No channel yet. Set-up takes a minute.", "还没有通知渠道，设置只需一分钟。")),
    ),
  ];
}

/** @param {AbortSignal} signal */
export function now(signal) {
  const view = stack();
  follow(signal, () => call("status"), (state) => fill(view, ...sections(state)));
  return [view];
}

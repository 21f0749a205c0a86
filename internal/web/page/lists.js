// The views that are one list: history, the SMS inbox and the watched rooms.
import { call } from "./daemon.js";
import { card, fill, follow, h, light, line, list, row, soft, stack } from "./dom.js";
import { dotted, hostLabel, t, when } from "./words.js";

/** @import {Fate} from "./daemon.js" */

/** @param {{at: string, kind: string, session?: string, summary: string, note?: string, fates?: Fate[]}} entry */
function historyRow({ at, kind, session, summary, note, fates = [] }) {
  const notes = fates.map((fate) => soft(fate.note && dotted(fate.channel, fate.note)));
  return row(
    soft(dotted(session && hostLabel(session), when(at))),
    summary || kind,
    soft(note && dotted(kind, note)),
    line(...fates.map((fate) => light(fate.state, fate.channel))),
    ...notes,
  );
}

/** @param {AbortSignal} signal */
export function history(signal) {
  const view = stack();
  follow(signal, () => call("log", 100), (entries) => fill(view, list(entries.map(historyRow), t("Nothing has happened yet.", "还没有任何记录。"))));
  return [card(t("History", "历史"), soft(t("Each notice’s fate, and why an event made none", "每条通知的结果，以及没有通知的原因")), view)];
}

/** @param {{from: string, body: string, receivedAt: number, device: string, otp: string | null}} message */
const messageRow = ({ from, body, receivedAt, device, otp }) =>
  row(otp && h("code", "light green", otp), h("p", "body", body), soft(dotted(from, device, receivedAt && when(receivedAt))));

/** @param {AbortSignal} signal */
export function inbox(signal) {
  const view = stack();
  const label = t("Search the messages", "搜索短信");
  const search = h("input", { type: "search", placeholder: label, ariaLabel: label });
  search.oninput = follow(
    signal,
    async () => ({ query: search.value, ...(await call("sms.find", { text: search.value, limit: 50 })) }),
    ({ query, messages }) => {
      const none = query ? t("No message has that.", "没有匹配的短信。") : t("No message yet. Connect your phone under Set-up.", "还没有短信。请在“设置”中连接手机。");
      fill(view, list((messages ?? []).map(messageRow), none));
    },
  );
  return [card(t("SMS inbox", "短信收件箱"), null, search, view)];
}

/**
 * @param {{room: string, sessionName: string, mode: string, paused: boolean, closed: boolean, unread: number, gaps: number,
 *   lastPoll?: string, wakesLeft: number, problem?: string}} watch
 */
function roomRow({ room, sessionName, mode, paused, closed, unread, gaps, lastPoll, wakesLeft, problem }) {
  const counts = t(`${unread} unread · ${gaps} gaps · ${wakesLeft} wakes left`, `${unread} 条未读 · ${gaps} 处缺口 · 剩余 ${wakesLeft} 次唤醒`);
  return row(
    light(problem ? "stopped" : paused || closed ? "paused" : "running"),
    room,
    soft(dotted(sessionName, mode, counts, lastPoll && t("last poll ", "上次轮询 ") + when(lastPoll))),
    problem && h("p", {}, problem),
  );
}

/** @param {AbortSignal} signal */
export function rooms(signal) {
  const view = stack();
  const none = t("No room is watched. In a session, type /technocore-watch add ROOM.", "还没有关注房间。在会话中输入 /technocore-watch add 房间名。");
  follow(signal, () => call("watch.list"), (reply) => fill(view, list((reply.rooms ?? []).map(roomRow), none)));
  return [card(t("Watched rooms", "关注的房间"), null, view)];
}

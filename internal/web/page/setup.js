// Set-up: the phone apps, the agents and the everyday switches.
import { call } from "./daemon.js";
import { card, fill, follow, h, light, list, outcome, row, soft, stack } from "./dom.js";
import { fault } from "./now.js";
import { ntfy, sms, telegram, wechat } from "./pairing.js";
import { dotted, hostLabel, t, when } from "./words.js";

/** @import {Health, State} from "./daemon.js" */

/** @param {AbortSignal} signal */
export function setUp(signal) {
  const apps = Object.entries({
    ntfy: { title: "ntfy", build: ntfy },
    telegram: { title: "Telegram", build: telegram },
    wechat: { title: t("WeChat", "微信"), build: wechat },
    sms: { title: t("SMS codes", "短信验证码"), build: sms },
  }).map(([type, app]) => ({ type, ...app, corner: h("span"), trouble: stack(), body: stack() }));

  /** @param {Health[]} parts */
  function show(parts) {
    for (const { type, build, corner, trouble, body } of apps) {
      const part = parts.find((candidate) => candidate.type === type);
      fill(corner, light(part?.state ?? "absent"));
      fill(trouble, ...fault(part ?? {}));
      if (!body.hasChildNodes()) fill(body, ...build(signal, Boolean(part)));
    }
  }
  follow(signal, () => call("status").then((/** @type {State} */ state) => [...state.channels, ...state.listeners]), show);
  const [first, ...others] = apps.map(({ title, corner, trouble, body }) => card(title, corner, trouble, body));
  return [first, agents(), ...others, switches()];
}

function agents() {
  const view = stack(soft(t("Looking…", "正在查找…")));
  const result = outcome();
  /** @param {[string, {found: boolean, connected: boolean, version?: string} & import("./daemon.js").Fault]} host */
  function hostRow([name, { found, connected, version, ...problem }]) {
    const toggle = result.button(connected ? t("Disconnect", "断开") : t("Connect", "连接"), async () => {
      const changes = await call("connect", { host: name, remove: connected });
      await load();
      return (changes ?? []).join(" ");
    });
    toggle.ariaLabel = `${toggle.textContent} ${hostLabel(name)}`;
    const end = found || connected ? toggle : soft(t("Not on this computer", "本机未安装"));
    return row(end, dotted(hostLabel(name), version), " ", connected && light(problem.cause ? "stopped" : "connected"), ...fault(problem));
  }
  const load = async () => fill(view, list(Object.entries(await call("hosts")).map(hostRow), ""));
  result.of(load);
  return card(t("Coding agents", "编程智能体"), null, view, result.element);
}

function switches() {
  const view = stack();
  const result = outcome();
  /**
   * @param {string} label
   * @param {string} help
   * @param {HTMLElement} control
   * @param {() => Promise<string | void>} save
   */
  function switchRow(label, help, control, save) {
    control.ariaLabel = label;
    control.onchange = () => result.of(async () => (await save()) || t("Saved.", "已保存。"));
    return row(control, label, soft(help));
  }
  result.of(async () => {
    const [values, state] = await Promise.all([call("page.switches"), call("status")]);
    /** @type {(key: string, value: unknown) => Promise<void>} */
    const set = async (key, value) => void (await call("page.set", { key, value }));
    /** @type {(key: string, label: string, help: string) => HTMLElement} */
    const flag = (key, label, help) => {
      const box = h("input", { type: "checkbox", checked: values[key] });
      return switchRow(label, help, box, () => set(key, box.checked));
    };
    /** @type {(key: string, label: string, help: string, options: Record<string, string>) => HTMLElement} */
    const choice = (key, label, help, options) => {
      const all = Object.entries({ [values[key]]: values[key], ...options });
      const menu = h("select", {}, ...all.map(([value, words]) => h("option", { value, selected: value === values[key] }, words)));
      return switchRow(label, help, menu, () => set(key, menu.value));
    };
    const mute = h("input", { type: "checkbox", checked: Boolean(state.mutedUntil) });
    const hour = 3600e9;
    const rows = [
      flag("notify.live_status", t("Live status", "实时状态"), t("A silent notice that shows what a running turn is doing.", "用一条静音通知显示任务进展。")),
      flag("notify.automations", t("Automation runs", "自动任务"), t("Push the reply of a scheduled turn too.", "定时任务的回复也推送到手机。")),
      switchRow(t("Mute for an hour", "静音一小时"), t("Asks, alerts and failures still come.", "提问、提醒和失败仍会通知。"), mute, async () => {
        const until = await call("mute", mute.checked ? hour : 0);
        return mute.checked ? t("Muted until ", "静音至 ") + when(until) : "";
      }),
      choice("notify.desk_grace", t("Desk grace", "桌前等待"), t("How long a ping waits while you are at the desk.", "你在电脑前时，通知先等待多久。"), {
        "0s": t("None", "不等待"),
        "30s": t("30 s", "30 秒"),
        "2m0s": t("2 min", "2 分钟"),
      }),
      choice("language", t("Language on the phone", "手机通知语言"), "", { en: "English", zh: "中文" }),
    ];
    fill(view, list(rows, ""));
  });
  return card(t("Everyday switches", "常用开关"), null, view, result.element);
}

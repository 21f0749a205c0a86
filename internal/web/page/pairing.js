// Pairing each phone app. Each function returns the body of its card.
import { call } from "./daemon.js";
import { field, fill, h, line, outcome, qrCode, soft, stack } from "./dom.js";
import { dotted, t } from "./words.js";

/** @import {Child} from "./dom.js" */
/** @typedef {(signal: AbortSignal, exists: boolean) => Child[]} App */

/** @param {string} channel */
async function sendTest(channel) {
  const [fate] = (await call("test", channel)).fates;
  if (fate.state !== "delivered") throw new Error(dotted(t("The test has not arrived", "测试消息尚未送达"), fate.note));
  return t("The test was sent.", "测试消息已发送。");
}

/** @param {string[]} [names] */
const fallbackNote = (names = []) =>
  names.length > 0 ? t(` ${names.join(", ")} is now a fallback, so the phone rings once.`, `${names.join("、")} 已改为备用渠道，手机不会响两次。`) : "";

/** @type {App} */
export function ntfy(_, exists) {
  const view = stack();
  const result = outcome();
  const server = h("input", { type: "url", placeholder: "https://ntfy.sh" });
  const token = h("input", { type: "password", autocomplete: "off" });

  /** @param {object} change */
  async function pair(change) {
    const pairing = await call("ntfy.pair", change);
    server.value = pairing.server;
    token.value = "";
    token.placeholder = pairing.hasToken ? t("Saved; type another to replace it", "已保存；输入新令牌可替换") : "";
    const phones = ["Android", "iPhone"].map((name, isIPhone) => {
      const button = result.button(name, () => pair({ iphone: Boolean(isIPhone) }));
      button.ariaPressed = String(pairing.iphone === Boolean(isIPhone));
      return button;
    });
    const topic = h("code", {}, pairing.topic);
    const steps = pairing.iphone
      ? stack(h("p", {}, t("In the ntfy app, tap + and type this topic:", "在 ntfy 应用中点 +，输入此主题：")), topic, soft(t("Server: ", "服务器：") + pairing.server))
      : await qrCode(pairing.link, h("p", {}, t("Install the ntfy app, then scan this with the camera.", "安装 ntfy 应用，然后用相机扫描此二维码。")), topic);
    const replace = async () => {
      if (confirm(t("Phones on the old topic will get nothing more. Go on?", "订阅旧主题的手机将不再收到通知。继续吗？"))) await pair({ newTopic: true });
    };
    const focused = [...view.querySelectorAll("button")].findIndex((button) => button === document.activeElement);
    fill(view, line(...phones), steps, line(result.button(t("Send test", "发送测试"), () => sendTest(pairing.name), "main"), result.button(t("New topic", "更换主题"), replace)));
    view.querySelectorAll("button")[focused]?.focus();
  }

  const save = () => pair({ server: server.value, token: token.value || undefined });
  const advanced = h("form", "stack", field(t("Server", "服务器"), server), field(t("Access token", "访问令牌"), token), line(result.button(t("Save", "保存"), save)));
  if (exists) result.of(() => pair({}));
  else fill(view, line(result.button(t("Make a topic", "创建主题"), save, "main")));
  return [
    soft(t("Pushes to your phone, with no account. Anyone who knows the topic can read it; nobody can command through it.", "无需账号即可推送到手机。知道主题的人都能读取通知，但无法通过它下达指令。")),
    view,
    result.element,
    h("details", {}, h("summary", {}, t("Advanced", "高级")), advanced),
  ];
}

/** @type {App} */
export function telegram(signal) {
  const view = stack();
  const result = outcome();
  const token = h("input", { type: "password", autocomplete: "off" });
  const proxy = h("input", { placeholder: "socks5://127.0.0.1:1080" });
  const apiBase = h("input", { type: "url", placeholder: "https://api.telegram.org" });
  async function pair() {
    const invitation = await call("telegram.pair", { token: token.value, proxy: proxy.value, apiBase: apiBase.value }, signal);
    token.value = "";
    const how = t("Scan this or open the link, then tap Start. That account becomes the owner.", "扫码或打开链接，然后点“开始”。该账号将成为主人。");
    fill(view, await qrCode(invitation.link, h("p", {}, how), h("a", { href: invitation.link, target: "_blank", rel: "noreferrer" }, invitation.link)));
    const pairing = await call("telegram.await", invitation.id, signal).finally(() => fill(view));
    return t("Paired.", "已配对。") + fallbackNote(pairing.madeFallbacks);
  }
  const advanced = h("details", {}, h("summary", {}, t("Advanced", "高级")), stack(field(t("Proxy", "代理"), proxy), field(t("Bot API address", "Bot API 地址"), apiBase)));
  return [
    soft(t("Approve, answer and steer from a chat. Make a bot with @BotFather, and paste its token.", "在聊天中批准、回答和指挥。先用 @BotFather 创建机器人，再粘贴它的令牌。")),
    h("form", "stack", field(t("Bot token", "机器人令牌"), token), line(result.button(t("Pair", "配对"), pair)), advanced),
    view,
    result.element,
  ];
}

/**
 * @param {Element} view
 * @param {boolean} wrong
 * @returns {Promise<string>}
 */
function askDigits(view, wrong) {
  const digits = h("input", { inputMode: "numeric", autocomplete: "one-time-code", required: true, pattern: "\\s*[0-9０-９][0-9０-９ ]*" });
  const label = wrong ? t("Those did not match. The digits that WeChat shows", "数字不匹配，请重新输入微信显示的数字") : t("The digits that WeChat shows", "微信显示的数字");
  const form = h("form", "stack", field(label, digits), line(h("button", "main", t("Verify", "验证"))));
  fill(view, form);
  digits.focus();
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      fill(view, soft(t("Checking…", "正在验证…")));
      resolve(digits.value);
    };
  });
}

/** @type {App} */
export function wechat(signal) {
  const view = stack();
  const result = outcome();
  async function logIn() {
    let step = await call("wechat.login.begin", {}, signal);
    for (; step.stage !== "paired"; step = await call("wechat.login.follow", step, signal)) {
      if (step.stage === "code") fill(view, await qrCode(step.link, h("p", {}, t("Scan this with WeChat. Whoever scans it becomes the owner.", "请用微信扫码。扫码的人将成为主人。"))));
      else if (step.stage === "scanned") fill(view, soft(t("Scanned. Confirm on the phone.", "已扫码，请在手机上确认。")));
      else step.digits = await askDigits(view, step.stage === "wrong-digits");
    }
    const { user, owner } = step.pairing;
    if (!owner) throw new Error(t(`Paired, but ${user} cannot command: add it to “owners” or WEIXIN_ALLOWED_USERS.`, `已配对，但 ${user} 无法下达指令：请把它加入 owners 或 WEIXIN_ALLOWED_USERS。`));
    const alone = step.pairing.alone ? t(" Set up ntfy too: it gets what WeChat has to hold.", "建议同时设置 ntfy：微信发不出的消息会改走它。") : "";
    return t("Paired. Now write to the bot once: it cannot write first.", "已配对。请先给机器人发一条消息，它无法主动开口。") + fallbackNote(step.pairing.madeFallbacks) + alone;
  }
  return [
    soft(t("The same chat in WeChat, which lets a bot send about ten messages for each of yours.", "在微信里使用同样的聊天功能。你每发一条消息，机器人约可发送十条。")),
    line(result.button(t("Log in to WeChat", "登录微信"), () => logIn().finally(() => fill(view)))),
    view,
    result.element,
  ];
}

/** @type {App} */
export function sms(signal, exists) {
  const view = stack();
  const result = outcome();
  async function pair() {
    if (exists && !confirm(t("Apps with the old token will be locked out. Go on?", "使用旧令牌的应用将无法再转发。继续吗？"))) return "";
    const pairing = await call("page.pair-sms");
    exists = true;
    /** @param {{name: string, steps: string[]}} app */
    const steps = (app) => h("details", {}, h("summary", {}, app.name), h("code", "body", app.steps.join("\n")));
    const refusal = h("p", "outcome failed");
    const address = [h("p", {}, t("Put this address into a forwarding app, and send a test. It is shown only now.", "把此地址填入转发应用并发送测试。地址只显示这一次。")), h("code", {}, pairing.url)];
    fill(view, await qrCode(pairing.url, ...address), ...pairing.apps.map(steps), ...pairing.notes.map(soft), refusal);
    for (;;) {
      const attempt = await call("sms.attempt", pairing.lastId, signal);
      fill(refusal, attempt.refusal);
      if (attempt.message) return t("It works. The phone sent: ", "已收到手机发来的短信：") + attempt.message.body;
    }
  }
  return [
    soft(t("Lets an agent read the code that just reached your phone.", "让智能体读取刚发到你手机上的验证码。")),
    line(result.button(exists ? t("New token", "更换令牌") : t("Turn the inbox on", "开启收件箱"), pair)),
    view,
    result.element,
  ];
}

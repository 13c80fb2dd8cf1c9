// The card's side of MCP Apps (specification 2026-01-26). It draws only what the server has rendered.
const main = document.querySelector("main");
const trouble = document.getElementById("trouble");
const pending = new Map();
let lastId = 0;
let abilities = {};
let planId; // the plan on show
let secret;
let timer;
let started = false;
let underWay; // the latest call to the server

const send = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
const request = (method, params) =>
  new Promise((resolve, reject) => {
    pending.set(++lastId, { resolve, reject });
    send({ id: lastId, method, params });
  });

function complain(message) {
  const text = trouble.firstElementChild;
  text.textContent = message ?? text.dataset.silent;
  trouble.hidden = false;
  if (!main.querySelector("form")) main.replaceChildren();
}

// Gives the result, if it has redrawn the card.
async function call(name, values) {
  if (main.ariaBusy) return;
  main.ariaBusy = "true";
  underWay = request("tools/call", { name, arguments: values }).catch(() => null);
  const result = await underWay;
  main.ariaBusy = null;
  const card = result?._meta?.["calwarden/card"];
  if (!card) return complain(result?.structuredContent?.message);
  ({ plan_id: planId, secret } = card);
  trouble.hidden = true;
  main.innerHTML = card.html;
  clearTimeout(timer);
  if (secret) timer = setTimeout(show, card.seconds_left * 1000 + 200);
  return result;
}

const show = (plan = planId) => call("card_show", { plan_id: plan });

function start() {
  started = true;
  clearTimeout(timer);
  if (planId) show();
  else main.replaceChildren();
}

// A slow confirm may have written the plan since the card was drawn.
async function confirmEnded() {
  await underWay;
  start();
}

// Some hosts accept a context update and drop it, so the outcome also goes into the chat where it can.
function tellModel(result, action) {
  const content = [{ type: "text", text: result.structuredContent.message }];
  request("ui/update-model-context", { content }).catch(() => {});
  if (abilities.message && action !== "undo") request("ui/message", { role: "user", content }).catch(() => {});
}

// A sandbox may forbid forms, so the click is taken before it becomes a submission.
main.addEventListener("click", async (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  event.preventDefault();
  if (event.detail > 1) return; // the second half of a double click
  const action = button.value;
  const result = await (action
    ? call("card_act", { plan_id: planId, action, secret: secret ?? "" })
    : show(button.dataset.plan));
  if (!result) return;
  main.querySelector("h1").focus();
  if (action) tellModel(result, action);
});
trouble.lastElementChild.addEventListener("click", () => show());
document.addEventListener("visibilitychange", () => !document.hidden && secret && show());

function adopt({ theme, styles }) {
  const root = document.documentElement;
  if (theme) root.style.colorScheme = theme;
  for (const [name, value] of Object.entries(styles?.variables ?? {})) root.style.setProperty(name, value);
}

const notifications = {
  "ui/notifications/tool-input"({ arguments: given }) {
    if (started) return;
    planId = given?.plan_id;
    // The call may yet apply the plan under a grant, so the card waits a little for its end.
    timer = setTimeout(start, 3000);
  },
  "ui/notifications/tool-result": confirmEnded,
  "ui/notifications/tool-cancelled": confirmEnded,
  "ui/notifications/host-context-changed": adopt,
};

addEventListener("message", ({ source, data }) => {
  if (source !== parent || data?.jsonrpc !== "2.0") return;
  if (!data.method) {
    const waiter = pending.get(data.id);
    pending.delete(data.id);
    if (data.error) waiter?.reject(data.error);
    else waiter?.resolve(data.result);
  } else if (data.id === undefined) notifications[data.method]?.(data.params ?? {});
  else if (["ping", "ui/resource-teardown"].includes(data.method)) send({ id: data.id, result: {} });
  else send({ id: data.id, error: { code: -32601, message: "Method not found" } });
});

request("ui/initialize", {
  protocolVersion: "2026-01-26",
  appInfo: { name: "calwarden", version: "1" },
  appCapabilities: { availableDisplayModes: ["inline"] },
}).then(({ hostCapabilities, hostContext }) => {
  abilities = hostCapabilities ?? {};
  adopt(hostContext ?? {});
  send({ method: "ui/notifications/initialized" });
  new ResizeObserver(() => {
    const height = Math.ceil(document.body.getBoundingClientRect().height);
    send({ method: "ui/notifications/size-changed", params: { height } });
  }).observe(document.body);
});

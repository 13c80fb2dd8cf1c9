// A host for the card: the official AppBridge, in front of the test's own MCP client (`callTool`).
window.told = [];

// Claude Desktop has been seen to pass on nothing but the text.
window.endCall = (result) => bridge.sendToolResult({ content: [{ type: "text", text: JSON.stringify(result) }] });

window.mount = async ({ html, planId, result, theme }) => {
  const frame = document.createElement("iframe");
  frame.sandbox = "allow-scripts";
  frame.style = "width: 100%; border: 1px solid #8884; border-radius: 12px; box-sizing: border-box";
  document.documentElement.style.colorScheme = theme;
  document.body.replaceChildren(frame);

  const hostContext = { theme, styles: { variables: { "--font-sans": "Inter" } } };
  const abilities = { serverTools: {}, message: { text: {} }, updateModelContext: { text: {} } };
  window.bridge = new apps.AppBridge(null, { name: "tests", version: "1" }, abilities, { hostContext });
  const note = (kind) => async ({ content }) => (told.push([kind, content[0].text]), {});
  bridge.oncalltool = ({ name, arguments: given }) => callTool(name, given);
  bridge.onmessage = note("message");
  bridge.onupdatemodelcontext = note("context");
  bridge.onsizechange = ({ height }) => (frame.style.height = `${height + 2}px`);
  bridge.oninitialized = async () => {
    await bridge.sendToolInput({ arguments: { plan_id: planId } });
    if (result) await endCall(result);
  };
  await bridge.connect(new apps.PostMessageTransport(frame.contentWindow, frame.contentWindow));

  // The policy that the specification has a host apply to a card that names no domain.
  const policy = "default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'";
  frame.srcdoc = html.replace("<head>", `<head><meta http-equiv="Content-Security-Policy" content="${policy}">`);
};

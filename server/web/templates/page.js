// The page works without this script, which only keeps it current.
const form = document.querySelector("form");
const buttons = document.querySelectorAll("button");
const isOpen = ["needs_approval", "approved", "unknown"].includes(form?.dataset.state);

form?.addEventListener("submit", (event) => {
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
});

async function watch() {
  const reply = await fetch(`${location.pathname}/state`, { method: "POST" }).catch(() => null);
  const state = reply?.ok ? await reply.text() : null;
  document.getElementById("gone").hidden = state !== null || !isOpen;
  for (const button of buttons) button.disabled = state === null;
  if (state && state !== form.dataset.phase && !form.ariaBusy) location.replace(location.pathname);
  else setTimeout(watch, 1000);
}

history.replaceState(null, "", location.pathname); // so that reloading posts nothing again
if (buttons.length) watch();

// The list of plans is fetched afresh when the person comes back to it.
if (document.querySelector(".plans")) {
  document.addEventListener("visibilitychange", () => document.hidden || location.reload());
}

// A page left open must not go on saying "safe" after the fleet has changed or the service stopped.
const body = document.body;
// A reload would cancel a form or a link that is still waiting for its answer.
let leaving = false;

async function check() {
  let now = null;
  try {
    now = await (await fetch(body.dataset.source, { signal: AbortSignal.timeout(10000) })).json();
  } catch {
    // Signed out or unreachable: either way the page can no longer be vouched for.
  }
  // A form is on its way, and its answer will replace this page.
  if (body.classList.contains("sending")) return;
  const outdated = now?.edition !== body.dataset.edition;
  body.classList.toggle("outdated", outdated);
  const typed = [...document.querySelectorAll(".record input:not([type=hidden])")].some((input) => input.value);
  const inUse = typed || document.querySelector("details[open], input:focus, select:focus");
  if (outdated && now?.current && !inUse && !leaving) location.reload();
}

window.addEventListener("beforeunload", () => (leaving = true));
document.addEventListener("submit", (event) => {
  // Safari on a phone sends no beforeunload.
  leaving = true;
  // A poll takes seconds. The button says so, and a second tap sends nothing.
  const button = event.submitter;
  if (!button?.dataset.busy) return;
  if (body.classList.contains("sending")) return event.preventDefault();
  body.classList.add("sending");
  button.textContent = button.dataset.busy;
});

if (body.dataset.edition) {
  setInterval(check, body.dataset.settled ? 20000 : 3000);
  document.addEventListener("visibilitychange", () => document.hidden || check());
  window.addEventListener("pageshow", (event) => {
    if (!event.persisted) return;
    leaving = false;
    if (body.classList.contains("sending")) location.reload();
    else check();
  });
}

// A page left open must not go on saying "safe" after the fleet has changed or the service stopped.
const body = document.body;

async function check() {
  let now = null;
  try {
    now = await (await fetch("/edition", { signal: AbortSignal.timeout(10000) })).json();
  } catch {
    // Signed out or unreachable: either way the page can no longer be vouched for.
  }
  const outdated = now?.edition !== body.dataset.edition;
  body.classList.toggle("outdated", outdated);
  const inUse = document.querySelector("details[open], input:focus, select:focus");
  if (outdated && now?.current && !inUse) location.reload();
}

if (body.dataset.edition) {
  setInterval(check, body.dataset.current ? 20000 : 3000);
  document.addEventListener("visibilitychange", () => document.hidden || check());
  window.addEventListener("pageshow", (event) => event.persisted && check());
}

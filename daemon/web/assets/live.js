// Keeps the front page current without reloading it. It waits while someone is using the page.
const refreshEvery = 10000;

async function refresh() {
  const main = document.querySelector("main");
  if (document.hidden || main.contains(document.activeElement) || !getSelection().isCollapsed) {
    return;
  }
  const reply = await fetch(location.href).catch(() => null);
  document.querySelector("#offline").hidden = Boolean(reply?.ok);
  if (reply?.ok) {
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    document.title = fresh.title;
    main.replaceWith(fresh.querySelector("main"));
  }
}

setInterval(refresh, refreshEvery);
document.addEventListener("visibilitychange", refresh);

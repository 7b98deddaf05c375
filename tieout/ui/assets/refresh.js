// Keeps the part of a page that is marked data-refresh current, and moves on when the server shows another page.
async function refresh(region) {
  let shown = region.innerHTML;
  while (true) {
    await new Promise((resolve) => setTimeout(resolve, 1000 * (region.dataset.seconds ?? 1)));
    if (document.hidden) continue;
    let reply, text;
    try {
      reply = await fetch(location.href);
      text = await reply.text();
    } catch {
      showLost(region, true);
      continue;
    }
    showLost(region, false);
    const page = new DOMParser().parseFromString(text, "text/html");
    const fresh = page.querySelector(`[data-refresh="${region.dataset.refresh}"]`);
    if (!fresh) return reply.redirected ? location.replace(reply.url) : location.reload();
    if (fresh.innerHTML === shown || !getSelection().isCollapsed) continue;
    shown = fresh.innerHTML;
    const stops = () => [...region.querySelectorAll("a, [tabindex]")];
    const focused = stops().find((each) => each === document.activeElement);
    const across = region.querySelector(".scrolls")?.scrollLeft;
    region.replaceChildren(...fresh.childNodes);
    region.querySelector(".scrolls")?.scrollTo(across, 0);
    if (focused) stops().find((each) => each.href === focused.href)?.focus({ preventScroll: true });
  }
}

function showLost(region, lost) {
  const notice = document.getElementById("lost");
  if (!lost) return notice?.remove();
  if (notice) return;
  const text = "The web app does not answer, so this page is out of date. Start it again with: tieout serve ui";
  region.before(Object.assign(document.createElement("p"), { id: "lost", className: "notice bad", role: "alert", textContent: text }));
}

document.querySelectorAll("[data-refresh]").forEach(refresh);

document.querySelector("[data-back]")?.addEventListener("click", (event) => {
  if (!document.referrer) return;
  event.preventDefault();
  history.back();
});

// The session page. Links within it, and change notices from the server, fetch the page again and morph it,
// so that what is open stays open and what is half typed stays typed.

import { highlightMatches, revealMatches } from "./matches.js";
import { morph, parse } from "./morph.js";
import { keepingPlace } from "./place.js";
import { focusItem, loadVisible, outdateRegions } from "./regions.js";
import { loadRegrouped } from "./regrouping.js";
import { listen, setFetchFailed } from "./socket.js";

const PAUSE = 250;
const RETRY_PAUSE = 4000;
const session = document.getElementById("session");
const isFollowing = () => document.getElementById("follow")?.ariaPressed === "true";
let stale = false;
let refreshing = false;
let visit = 0;
let shownQuery = location.search;
let lastScroll = scrollY;

async function fetchSession(url) {
  const answer = await fetch(url).catch(() => null);
  if (!answer?.ok || new URL(answer.url).pathname !== location.pathname) return null;
  return parse(await answer.text().catch(() => "")).getElementById("session");
}

async function refresh() {
  stale = true;
  if (refreshing || document.hidden) return;
  refreshing = true;
  while (stale && !document.hidden) {
    stale = false;
    const [began, during] = [performance.now(), visit];
    const url = new URL(location.href);
    url.searchParams.set("refresh", "");
    if (!isFollowing()) url.searchParams.set("from", session.dataset.from);
    const fresh = await fetchSession(url);
    const regrouped = fresh && (await loadRegrouped(session, fresh));
    setFetchFailed(!regrouped);
    if (during !== visit || !regrouped) stale = true;
    else keepingPlace(() => update(fresh, regrouped));
    settle();
    outdateRegions();
    // Back off when the server is slow.
    await new Promise((resolve) => setTimeout(resolve, Math.max(regrouped ? PAUSE : RETRY_PAUSE, 2 * (performance.now() - began))));
  }
  refreshing = false;
}

function update(fresh, partsToOpen) {
  morph(session, fresh);
  for (const id of partsToOpen) document.getElementById(id).open = true;
}

async function go(url, { remember = true } = {}) {
  const mine = ++visit;
  const fresh = await fetchSession(url);
  if (mine !== visit) return;
  if (!fresh) return location.assign(url);
  visit++;
  if (remember && url !== location.href) history.pushState(null, "", url);
  shownQuery = location.search;
  session.querySelector("[data-focus]")?.removeAttribute("data-focus");
  morph(session, fresh);
  setFollowing(false);
  if (!showFocus() && document.getElementById("tabbed").getBoundingClientRect().top < 0) {
    document.getElementById("tabbed").scrollIntoView();
  }
  settle();
  outdateRegions();
}

function showFocus() {
  const target = session.querySelector("[data-focus]");
  if (!target) return false;
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  // Someone who steps through revisions keeps their finger on the arrow, and their eye on the plan.
  const isStepping = document.activeElement.closest(".stepper");
  if (!isStepping) focusItem(target);
  const { top, bottom } = target.getBoundingClientRect();
  const isStacked = getComputedStyle(document.getElementById("side")).position !== "sticky";
  if ((top < 50 || bottom > innerHeight) && !(isStepping && isStacked)) target.scrollIntoView();
  revealMatches(target);
  return true;
}

const parts = () => [...session.querySelectorAll(".tab > .part:not(.slight)")];

function settle() {
  const unfold = document.getElementById("unfold");
  if (unfold) {
    unfold.hidden = !parts().length;
    unfold.textContent = parts().every((part) => part.open) ? "Collapse all" : "Expand all";
  }
  highlightMatches(session.querySelector("[data-focus]"));
  if (!isFollowing()) return;
  scrollTo(0, document.documentElement.scrollHeight);
  lastScroll = scrollY;
}

// By whatever means the reader scrolls. A page that gets shorter also moves up, but stays at its end.
function stopFollowingOnScrollUp() {
  const isAtEnd = scrollY + innerHeight >= document.documentElement.scrollHeight - 2;
  if (scrollY < lastScroll && !isAtEnd) setFollowing(false);
  lastScroll = scrollY;
}

function setFollowing(on) {
  document.getElementById("follow")?.setAttribute("aria-pressed", on);
}

session.addEventListener("click", (event) => {
  const { target } = event;
  if (target.id === "follow") {
    setFollowing(!isFollowing());
    if (isFollowing()) parts().at(-1)?.setAttribute("open", "");
    return refresh();
  }
  if (target.id === "unfold") {
    const open = !parts().every((part) => part.open);
    return parts().forEach((part) => (part.open = open));
  }
  const link = target.closest("a[href]:not([data-load], [download])");
  const isPlain = !(event.metaKey || event.ctrlKey || event.shiftKey || event.altKey);
  if (link && isPlain && !link.hash && link.origin === location.origin && link.pathname === location.pathname) {
    event.preventDefault();
    go(link.href);
  }
});

session.addEventListener("toggle", settle, true);
session.addEventListener("regionload", settle);
addEventListener("scroll", stopFollowingOnScrollUp, { passive: true });
addEventListener("popstate", () => location.search !== shownQuery && go(location.href, { remember: false }));
document.addEventListener("visibilitychange", () => stale && refresh());

showFocus();
settle();
loadVisible();
listen(session.dataset.socket, refresh);

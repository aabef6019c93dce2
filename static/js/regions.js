// A region is an element whose content comes from its `data-src`. It is fetched when it comes into view,
// or with `data-on-request`, when a `data-load` control in it is pressed. Once the page is told that its
// data has changed, each region is fetched again as it is seen. So the cost follows the screen, not the session.

import { morph, parse } from "./morph.js";
import { keepingPlace } from "./place.js";

const MARGIN = 400;
const states = new WeakMap();
let generation = 0;

function stateOf(region) {
  const [state, isLoaded] = [states.get(region), "loaded" in region.dataset];
  const wasEmptied = state?.generation >= 0 && !isLoaded && !state.loading;
  if (!state || wasEmptied) states.set(region, { generation: isLoaded ? 0 : -1 });
  return states.get(region);
}

function isNear(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > -MARGIN && top < innerHeight + MARGIN;
}

// Regions nest, and one is not in view merely because another inside it is.
function isInView(region) {
  return region.checkVisibility() && isNear(region) && [...region.children].some((child) => !child.dataset.src && isNear(child));
}

function addressOf(region) {
  const url = new URL(stateOf(region).chosen ?? region.dataset.src, location.href);
  if (region.dataset.from) url.searchParams.set("from", region.dataset.from);
  // The rest of a part ends where the part now does, which the chunk before it learns only when it is in view.
  const until = region.matches(".rest") && region.closest(".part")?.dataset.until;
  if (until) url.searchParams.set("until", until);
  return url;
}

// Null if the request fails or is redirected, as to the sign-in page.
export async function textAt(url) {
  const answer = await fetch(url, { redirect: "error" }).catch(() => null);
  return answer?.ok ? answer.text().catch(() => null) : null;
}

// A costly form, such as a call's whole output, is fetched again only if the region's usual form has changed.
async function contentOf(region, url) {
  const state = stateOf(region);
  if (!state.isCostly) return { html: await textAt(url) };
  const usual = await textAt(region.dataset.src);
  if (usual === null) return { html: null };
  return { usual, html: usual === state.usual && url.href === state.url ? state.html : await textAt(url) };
}

async function load(region) {
  const state = stateOf(region);
  const url = addressOf(region);
  const request = (state.loading = {});
  const asked = generation;
  const { html, usual } = await contentOf(region, url);
  if (state.loading !== request) return;
  state.loading = null;
  if (html === null) return; // It is tried again at the next scroll or change.
  if (url.href !== addressOf(region).href) return loadVisible(); // The page was regrouped meanwhile.
  state.generation = asked;
  region.dataset.loaded = "";
  if (html !== state.html || url.href !== state.url) keepingPlace(() => morph(region, [...parse(html).childNodes], "innerHTML"));
  Object.assign(state, { html, usual, url: url.href });
  region.dispatchEvent(new Event("regionload", { bubbles: true }));
  loadVisible();
}

export function loadVisible() {
  for (const region of document.querySelectorAll("[data-src]:is([data-loaded], :not([data-on-request]))")) {
    const state = stateOf(region);
    if (state.generation < generation && !state.loading && isInView(region)) load(region);
  }
}

export function focusItem(item) {
  (item?.querySelector(":scope > summary") ?? item)?.focus({ preventScroll: true });
}

export function outdateRegions() {
  generation++;
  loadVisible();
}

document.addEventListener("click", (event) => {
  const control = event.target.closest("[data-load]");
  if (!control) return;
  event.preventDefault();
  const region = control.closest("[data-src]");
  Object.assign(stateOf(region), { chosen: control.href, isCostly: control.dataset.load === "costly", loading: {} });
  // The control is about to go, and the keyboard's place would go with it.
  focusItem(region.closest("[data-item]"));
  load(region);
});

let scrolled;
function soon() {
  scrolled ??= setTimeout(() => {
    scrolled = null;
    loadVisible();
  }, 60);
}

// `toggle` does not bubble, so listen as it is captured.
document.addEventListener("toggle", loadVisible, true);
addEventListener("scroll", soon, { passive: true });
addEventListener("resize", soon);
loadVisible();

// News can move what is on show to another part of the conversation: a ticked step takes over the calls before it,
// and a reply that no longer closes the turn joins the work. Such a part must arrive open and loaded, or the
// reader would lose what they were reading.

import { parse } from "./morph.js";
import { textAt } from "./regions.js";

const PART = ".tab > .part[data-until]";
const ITEMS_ABOVE = 30; // Well within one chunk, which must also reach past the bottom of the screen.

// A position is a time in microseconds and a place in the log, as in `1767225600000000_412`.
function compare(one, other) {
  const [[at, seq], [otherAt, otherSeq]] = [one, other].map((position) => position.split("_").map(BigInt));
  return Number(at - otherAt || seq - otherSeq);
}

const holds = ({ dataset: { after, until } }, item) => compare(after, item.dataset.after) <= 0 && compare(item.dataset.after, until) < 0;

// Fills the parts of a fresh page that take over items now on show. Returns their ids, or null if a request failed.
export async function loadRegrouped(page, fresh) {
  const shown = [...page.querySelectorAll(".tab [data-item][data-after]:not(.part, .subagent *)")].filter((item) => item.checkVisibility());
  const takers = [...fresh.querySelectorAll(PART)]
    .map((part) => [part, shown.filter((item) => holds(part, item))])
    .filter(([part, items]) => items.some((item) => item.closest(PART)?.id !== part.id));
  const loaded = await Promise.all(takers.map(([part, items]) => fill(part, items)));
  return loaded.every(Boolean) ? takers.map(([part]) => part.id) : null;
}

async function fill(part, items) {
  const region = part.querySelector(":scope > [data-src]");
  const above = items.filter((item) => item.getBoundingClientRect().bottom <= 0);
  const from = items[Math.max(above.length - ITEMS_ABOVE, 0)].dataset.after;
  const url = new URL(region.dataset.src, location.href);
  url.searchParams.set("from", from);
  const html = await textAt(url);
  if (!html) return false;
  region.replaceChildren(parse(html));
  Object.assign(region.dataset, { from, loaded: "" });
  return true;
}

// Shows the words that a search found, named by `match` in the address, in the call or message that its link opens.

const WORD = /[\p{L}\p{N}]+/gu;
const MATCHES_OF_EACH = 200;
const NEARBY_CHARS = 240;

const wanted = () => new URLSearchParams(location.search).getAll("match").map((text) => text.match(WORD)).filter(Boolean);

// As whole words if there are any such. Search also finds the parts of a camelCase word, and of unspaced scripts.
function find(words, text) {
  const phrase = ["NFC", "NFD"].map((form) => words.join("[^\\p{L}\\p{N}]{0,200}").normalize(form)).join("|");
  const all = (pattern) => [...text.matchAll(new RegExp(pattern, "giu"))].slice(0, MATCHES_OF_EACH);
  const whole = all(`(?<![\\p{L}\\p{N}])(?:${phrase})(?![\\p{L}\\p{N}])`);
  return whole.length ? whole : all(phrase);
}

function matchesIn(item) {
  const nodes = [];
  let text = "";
  for (const box of item.querySelectorAll(".block > :is(pre, .prose), .message :is(.prose, .plain)")) {
    const walker = document.createTreeWalker(box, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      nodes.push([walker.currentNode, text.length]);
      text += walker.currentNode.data;
    }
    text += "\n";
  }
  return wanted().flatMap((words, term) => find(words, text).map(({ index, 0: found }) => {
    const range = new Range();
    const [first, firstAt] = nodes.findLast(([, at]) => at <= index);
    const [last, lastAt] = nodes.findLast(([, at]) => at < index + found.length);
    range.setStart(first, index - firstAt);
    range.setEnd(last, index + found.length - lastAt);
    return { term, index, range };
  }));
}

const termsIn = (matches) => new Set(matches.map(({ term }) => term)).size;

// The first place where the most terms stand together, as in the search result's excerpt.
function best(matches) {
  const around = (match) => termsIn(matches.filter(({ index }) => Math.abs(index - match.index) < NEARBY_CHARS));
  const scored = matches.map((match) => ({ ...match, score: around(match) }));
  return scored.sort((one, other) => other.score - one.score || one.index - other.index)[0];
}

function scrollToRange(range) {
  const middle = ({ top, bottom }) => (top + bottom) / 2;
  const box = range.startContainer.parentElement.closest(".block > *");
  if (box) box.scrollTop += middle(range.getBoundingClientRect()) - middle(box.getBoundingClientRect());
  const { top, bottom } = range.getBoundingClientRect();
  if (top < 100 || bottom > innerHeight - 40) scrollBy(0, top - innerHeight / 2);
}

function press(control) {
  const loaded = new Promise((resolve) => control.closest("[data-src]").addEventListener("regionload", resolve, { once: true }));
  control.click();
  return loaded;
}

// A highlight, unlike <mark>, leaves the markup alone, so updates of the page have nothing to undo.
export function highlightMatches(item) {
  const matches = item && wanted().length ? matchesIn(item) : [];
  CSS.highlights?.set("match", new Highlight(...matches.map(({ range }) => range)));
  return matches;
}

// Asks for the text that was left out, and then for a call's raw form, until every term is on the page.
export async function revealMatches(item) {
  for (const fuller of [".show-more[data-load], .label [data-load]", '[data-load][href$="=raw"]']) {
    const control = item.querySelector(fuller);
    if (control && termsIn(highlightMatches(item)) < wanted().length) await press(control);
  }
  const matches = highlightMatches(item);
  if (matches.length) scrollToRange(best(matches).range);
}

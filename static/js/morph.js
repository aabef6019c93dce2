// Updates part of a page in place, leaving the reader's focus, selection, typing and open sections alone.

import { Idiomorph } from "../vendor/idiomorph-0.8.0/idiomorph.esm.js";

const READERS_ATTRIBUTES = new Set(["open", "aria-pressed"]);
const ENTRIES = new Set(["value", "checked", "selected"]);

export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

// Idiomorph's `ignoreActiveValue` would keep typing too, but it also freezes the content of whatever has the focus.
function mayUpdate(name, node, change) {
  if (ENTRIES.has(name)) return !node.matches("textarea, option, input:not([type=hidden])");
  return !READERS_ATTRIBUTES.has(name) && !(name === "data-focus" && change === "remove");
}

// A region that has fetched its own content (see regions.js) keeps it, and only learns its new address.
// An element marked `data-loaded-later` is left wholly alone.
function mayMorph(node, fresh) {
  if (node.matches?.("[data-loaded-later]")) return false;
  if (!node.matches?.("[data-loaded]") || !fresh.matches("[data-src]:not([data-loaded])")) return true;
  node.dataset.src = fresh.dataset.src;
  return false;
}

export function morph(element, content, morphStyle = "outerHTML") {
  Idiomorph.morph(element, content, {
    morphStyle,
    callbacks: { beforeAttributeUpdated: mayUpdate, beforeNodeMorphed: mayMorph },
  });
}

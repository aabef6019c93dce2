// Updates part of a page in place, leaving the reader's focus, selection, typing and open sections alone.

import { Idiomorph } from "../vendor/idiomorph-0.8.0/idiomorph.esm.js";

export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

export function morph(element, content, morphStyle = "outerHTML") {
  Idiomorph.morph(element, content, {
    morphStyle,
    ignoreActiveValue: true,
    callbacks: {
      beforeAttributeUpdated: (name) => name !== "open",
      beforeNodeMorphed: (node) => !node.matches?.("[data-loaded-later]"),
    },
  });
}

// The board page: inserts, moves and removes the cards that the server renders, and updates the counts.

import { countHidden, hide } from "./hiding.js";
import { morph, parse } from "./morph.js";
import { announceNewWaits } from "./notifications.js";
import { listen } from "./socket.js";

const sections = document.getElementById("sections");
const importNotice = document.getElementById("importing");
const baseTitle = document.title;

const cardsIn = (section) => [...sections.querySelectorAll(`.card[data-section="${section}"]`)];

function place(fresh) {
  let card = document.getElementById(fresh.id);
  const moved = card?.dataset.section !== fresh.dataset.section || card.dataset.order !== fresh.dataset.order;
  if (card) morph(card, fresh);
  else card = fresh;
  if (!moved) return;

  const section = document.getElementById(`section-${card.dataset.section}`);
  const list = section.querySelector(".cards");
  const next = [...list.children].find((other) => Number(other.dataset.order) > Number(card.dataset.order));
  const focused = card.contains(document.activeElement) && document.activeElement;
  if (card.parentElement !== list || card.nextElementSibling !== (next ?? null)) list.insertBefore(card, next ?? null);
  if (focused) focused.focus({ preventScroll: true });
  while (list.children.length > section.dataset.limit) list.lastElementChild.remove();
}

function offerAsFilters(card) {
  for (const select of document.querySelectorAll("#filters select")) {
    const value = card.dataset[select.name];
    if (value && ![...select.options].some((option) => option.value === value)) {
      const option = new Option(card.dataset[`${select.name}Label`] ?? value, value);
      select.add(option, [...select.options].find((other) => other.value && other.text.localeCompare(option.text) > 0));
    }
  }
}

function recount() {
  for (const pill of document.querySelectorAll("[data-count-of]")) {
    pill.dataset.count = pill.querySelector("b").textContent = cardsIn(pill.dataset.countOf).length;
  }
  const flagged = sections.querySelectorAll('.card.flagged:not([data-section="earlier"])');
  document.querySelector("#with-findings b").textContent = flagged.length;
  const leftOut = Number(document.getElementById("old-waits").dataset.leftOut);
  document.getElementById("old-wait-count").textContent = cardsIn("old_waits").length + leftOut;
  const waiting = cardsIn("waiting");
  document.title = waiting.length ? `(${waiting.length}) ${baseTitle}` : baseTitle;
  announceNewWaits(waiting);
  countHidden();
}

const handlers = {
  importing({ html }) {
    morph(importNotice, [...parse(html).childNodes], "innerHTML");
  },
  board({ html }) {
    importNotice.replaceChildren();
    morph(sections, [...parse(html).children], "innerHTML");
    sections.querySelectorAll(".card").forEach(offerAsFilters);
  },
  card({ id, html }) {
    document.getElementById(`hidden-${id}`)?.remove();
    const card = parse(html).firstElementChild;
    offerAsFilters(card);
    place(card);
  },
  remove({ id, html }) {
    document.getElementById(`card-${id}`)?.remove();
    document.getElementById(`hidden-${id}`)?.remove();
    if (html) document.getElementById("hidden-cards").append(parse(html));
  },
};

// The whole card opens its session, unless the click was meant for something in it or ended a selection.
sections.addEventListener("click", (event) => {
  const control = event.target.closest("a, button, .card details, .presses");
  const link = event.target.closest(".card")?.querySelector("h3 a");
  if (control?.dataset.dismiss) hide(control);
  else if (link && !control && getSelection().isCollapsed) {
    if (event.ctrlKey || event.metaKey) window.open(link.href);
    else link.click();
  }
});

recount();
listen(`/ws/board${location.search}`, (frame) => {
  handlers[frame.type]?.(frame);
  recount();
});

// Keeps the reader's place while a page changes under them.

// Of a message's words, since its padding depends on where it stands.
const top = (item) => (item.matches(".message") ? item.lastElementChild : item).getBoundingClientRect().top;

function isInView(element) {
  const box = element.getBoundingClientRect();
  return element.checkVisibility() && box.bottom > 0 && box.top < innerHeight;
}

// What the reader may be looking at, the surest first. A heading can be regrouped, and a side column does not scroll.
function anchors() {
  const items = [...document.querySelectorAll("[data-item]")].filter((item) => isInView(item) && !isPinned(item));
  const rank = (item) => 2 * Boolean(item.querySelector("[data-item]")) + (top(item) < 0);
  return items.sort((one, other) => rank(one) - rank(other)).map((item) => [item, top(item)]);
}

function isPinned(item) {
  const side = item.closest(".side");
  return side && getComputedStyle(side).position === "sticky";
}

// Moving an element in the document ends a selection in it, and scrolls its boxes back to the top.
function rememberWithin() {
  const { anchorNode, anchorOffset, focusNode, focusOffset, isCollapsed } = getSelection();
  const boxes = [...document.querySelectorAll(".call[open] .block > *")].map((box) => [box, box.scrollTop]);
  return () => {
    for (const [box, scrollTop] of boxes) if (scrollTop && !box.scrollTop) box.scrollTop = scrollTop;
    if (!isCollapsed && getSelection().isCollapsed && anchorNode.isConnected && focusNode.isConnected) {
      const within = (node, offset) => Math.min(offset, node.length ?? node.childNodes.length);
      getSelection().setBaseAndExtent(anchorNode, within(anchorNode, anchorOffset), focusNode, within(focusNode, focusOffset));
    }
  };
}

// Runs a change, and scrolls by however far it has moved what the reader was looking at.
export function keepingPlace(change) {
  const before = scrollY ? anchors() : [];
  const restoreWithin = rememberWithin();
  change();
  restoreWithin();
  for (const [item, was] of before) {
    const now = item.isConnected ? item : document.getElementById(item.id);
    if (!now?.checkVisibility()) continue;
    if (Math.abs(top(now) - was) >= 1) scrollBy(0, top(now) - was);
    return;
  }
}

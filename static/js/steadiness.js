// A button that has just appeared or moved is disabled for a moment, since a press on it was meant for something else.

const STEADY_AFTER = 800;
const SLACK = 4;
const places = new WeakMap();
let timer;

function look({ mayHaveMoved }) {
  const now = performance.now();
  let soonest = Infinity;
  // Every button is measured before any is changed, so the page is laid out once.
  const buttons = [...document.querySelectorAll("[data-press] button")].map((each) => [each, each.getBoundingClientRect()]);
  for (const [button, { x, y }] of buttons) {
    const meaning = `${button.form.action} ${button.value}`;
    const before = places.get(button);
    const isSteady = before?.meaning === meaning && Math.hypot(before.x - x, before.y - y) <= SLACK;
    const readyAt = mayHaveMoved && !isSteady ? now + STEADY_AFTER : (before?.readyAt ?? 0);
    places.set(button, { x, y, meaning, readyAt });
    button.disabled = readyAt > now;
    if (button.disabled) soonest = Math.min(soonest, readyAt);
  }
  clearTimeout(timer);
  if (soonest < Infinity) timer = setTimeout(() => look({ mayHaveMoved: false }), soonest - now + 1);
  changes.takeRecords();
}

const changes = new MutationObserver(() => look({ mayHaveMoved: true }));
changes.observe(document.querySelector("main"), { childList: true, subtree: true, attributes: true, characterData: true });
// The reader's own scrolling moves everything together, and surprises nobody.
for (const name of ["scroll", "resize"]) addEventListener(name, () => look({ mayHaveMoved: false }), { passive: true });
look({ mayHaveMoved: false });

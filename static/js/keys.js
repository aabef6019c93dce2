// Keyboard shortcuts for every page: `/`, `j`, `k` and `?`.

const ITEMS = ".card, .call, [data-item]";
const TYPING = 'textarea, select, input:not([type="checkbox"], [type="radio"], [type="submit"])';
const OFF = "todoboard.keys.off";

const list = document.querySelector("#keys");
const switchedOn = document.querySelector("#keys-on");

function focusSearch() {
  const box = document.querySelector("[data-search]");
  box.focus();
  box.select();
}

// What Enter should act on. An item's own, not that of an item inside it.
function handleOf(item) {
  if (item.matches("a[href], [tabindex]")) return item;
  const own = [...item.querySelectorAll("summary, a[href]")].find((each) => each.closest(ITEMS) === item);
  if (own?.checkVisibility()) return own;
  item.tabIndex = -1;
  return item;
}

function isInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

// From the focused item; or, once the reader has scrolled away from it, from what they see.
function move(step) {
  const items = [...document.querySelectorAll(ITEMS)].filter((item) => item.checkVisibility());
  const current = document.activeElement.closest(ITEMS);
  let next;
  if (items.includes(current) && isInView(current)) next = items[items.indexOf(current) + step];
  else if (step > 0) next = items.find((item) => item.getBoundingClientRect().top >= 0);
  else next = items.findLast((item) => item.getBoundingClientRect().top < innerHeight);
  if (!next) return;
  handleOf(next).focus({ preventScroll: true, focusVisible: true });
  next.scrollIntoView({ block: next.offsetHeight > innerHeight ? "start" : "nearest" });
}

const ACTIONS = new Map([["/", focusSearch], ["j", () => move(1)], ["k", () => move(-1)], ["?", () => list.showModal()]]);

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.isComposing || event.defaultPrevented) return;
  if (key === "Escape" && target.matches("[data-search]")) {
    event.preventDefault(); // The browser would empty the box.
    return target.blur();
  }
  // Some layouts need AltGr for these keys, which Windows reports as Ctrl and Alt.
  const isChord = event.metaKey || ((event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph"));
  if (isChord || target.matches(TYPING) || target.isContentEditable || document.querySelector("dialog[open]")) return;
  if (!ACTIONS.has(key) || !(switchedOn.checked || key === "?")) return;
  event.preventDefault();
  ACTIONS.get(key)();
});

// Speech input types letters by accident, so single keys must be possible to switch off.
switchedOn.checked = !localStorage.getItem(OFF);
switchedOn.addEventListener("change", () => localStorage.setItem(OFF, switchedOn.checked ? "" : "yes"));
document.querySelector("[data-show-keys]")?.addEventListener("click", () => list.showModal());

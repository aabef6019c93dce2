// Filter forms: a choice applies at once, the address holds only what is set, and the boxes show what is applied.

const FOCUS = "todoboard.filter.focus";
const form = document.querySelector("[data-filters], [data-submit-on-change]");
let isStepping = false;

// Arrow keys and letters change a closed list's value at every press. That is looking, not yet choosing.
function noteKey({ key, target }) {
  if (!target.matches("select")) return;
  isStepping = key !== "Enter";
  setTimeout(() => (isStepping = false));
}

function applyOnEnter(event) {
  if (event.key !== "Enter" || !event.target.matches("select") || !form.matches("[data-unapplied]")) return;
  event.preventDefault();
  form.requestSubmit();
}

function choose({ target }) {
  if (!target.matches("select")) return;
  if (isStepping) form.dataset.unapplied = "";
  else form.requestSubmit();
}

function showWhatIsApplied({ persisted }) {
  if (persisted) form.reset();
  delete form.dataset.unapplied;
  const name = sessionStorage.getItem(FOCUS);
  sessionStorage.removeItem(FOCUS);
  if (name) form.elements[name]?.focus({ preventScroll: true });
}

if (form) {
  form.autocomplete = "off"; // Or going back would bring back the choice that led away from this page.
  if (!form.querySelector("button")) form.insertAdjacentHTML("beforeend", '<button class="button primary apply">Apply</button>');
  form.addEventListener("keydown", noteKey);
  form.addEventListener("keypress", noteKey);
  form.addEventListener("keydown", applyOnEnter);
  form.addEventListener("change", choose);
  form.addEventListener("submit", () => {
    if (document.activeElement.matches("select")) sessionStorage.setItem(FOCUS, document.activeElement.name);
  });
  form.addEventListener("formdata", ({ formData }) => {
    for (const [name, value] of [...formData]) if (!value) formData.delete(name);
  });
  addEventListener("pageshow", showWhatIsApplied);
  if (matchMedia("(max-width: 640px)").matches) form.querySelector("[data-closed-when-narrow]")?.removeAttribute("open");
}

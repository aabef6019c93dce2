// Filter forms: a choice applies at once, the address holds only what is set, and a phone starts with them folded.

const form = document.querySelector("[data-filters]");

form.addEventListener("change", ({ target }) => target.matches("select") && !target.matches(".by-key") && form.requestSubmit());

// Arrow keys change a closed list's value at every press, so from the keyboard it waits for the button.
form.addEventListener("keydown", ({ target }) => target.matches("select") && target.classList.add("by-key"));
form.addEventListener("pointerdown", ({ target }) => target.classList.remove("by-key"));

form.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

if (matchMedia("(max-width: 640px)").matches) form.querySelector("[data-closed-when-narrow]")?.removeAttribute("open");

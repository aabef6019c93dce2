// What every page does: the time zone, copy buttons, menus and filters.

import "./filters.js";

document.cookie = `todoboard_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/; max-age=31536000; samesite=lax`;

// The server never sees a link's fragment, such as the wait that a notification names, so signing in would lose it.
for (const next of document.querySelectorAll('input[name="next"]')) {
  if (next.value && !next.value.includes("#")) next.value += location.hash;
}

async function copy(button) {
  const code = button.parentElement.querySelector("code");
  getSelection().selectAllChildren(code);
  // The clipboard API exists only on HTTPS and localhost.
  const copied = await navigator.clipboard?.writeText(code.textContent).then(() => true, () => false);
  const label = (button.dataset.copy ||= button.textContent);
  button.textContent = copied || document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
  setTimeout(() => (button.textContent = label), 2000);
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(except);
}

document.addEventListener("click", ({ target }) => {
  closeMenus(target);
  const button = target.closest("[data-copy]");
  if (button) copy(button);
});

document.addEventListener("keydown", ({ key }) => key === "Escape" && closeMenus(null));

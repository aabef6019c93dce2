// Loads a call's input and result when its row opens, and again if its outcome changes.

export async function loadBody(call) {
  const body = call.querySelector(":scope > .body");
  const { version } = call.dataset;
  if (!call.open || body.dataset.version === version) return;
  const answer = await fetch(call.dataset.body, { redirect: "error" }).catch(() => null);
  if (!answer?.ok) return; // The row keeps its plain link.
  body.innerHTML = await answer.text();
  body.dataset.version = version;
}

// `toggle` does not bubble, so listen as it is captured.
document.addEventListener("toggle", ({ target }) => target.matches(".call") && loadBody(target), true);

// Sends reviews without leaving the page. Live updates never touch what is being typed: the comment box
// is skipped by `morph`, and every other form opens in a dialog of its own at the end of the body.

import { parse } from "./morph.js";

const REFUSALS = {
  403: "You may not review here, or your sign-in has changed.",
  404: "That is no longer there.",
};
const dialogs = new Map();
const draftKey = `todoboard.draft:${location.pathname}`;

function dialogAround(form) {
  const dialog = document.createElement("dialog");
  dialog.className = "review-dialog";
  show(form, document.body.appendChild(dialog));
  return dialog;
}

function show(form, dialog) {
  form.dataset.review = "";
  dialog.setAttribute("aria-label", form.querySelector("h1").textContent);
  dialog.replaceChildren(form);
}

async function formIn(answer) {
  return parse(await answer.text()).querySelector("form.review-form");
}

// Fetched anew each time, since a verdict names the plan that the form shows. A draft carries over.
async function openDialog(link) {
  const form = await fetch(link.href).then(formIn).catch(() => null);
  if (!form) return location.assign(link.href);
  const earlier = dialogs.get(link.href);
  if (earlier?.open) return;
  form.elements.text.value = earlier?.querySelector("textarea").value ?? "";
  if (earlier?.querySelector("[name=for_agent]:checked")) form.elements.for_agent.checked = true;
  earlier?.remove();
  dialogs.set(link.href, dialogAround(form));
  dialogs.get(link.href).showModal();
}

function complain(form, text) {
  form.querySelector(".failure")?.remove();
  if (!text) return;
  const line = Object.assign(document.createElement("p"), { className: "failure errorlist", textContent: text });
  line.setAttribute("role", "alert");
  form.append(line);
}

async function send(form) {
  const dialog = form.closest("dialog");
  const body = new URLSearchParams(new FormData(form));
  const options = { method: "POST", body, headers: { "X-Requested-With": "fetch" }, redirect: "manual" };
  const answer = await fetch(form.action, options).catch(() => null);
  if (answer?.status === 204) return finish(form, body.get("text"));
  if (answer?.status !== 422) return complain(form, `Not sent. ${whyNot(answer)}`);
  const corrected = await formIn(answer);
  if (!dialog) return complain(form, corrected.querySelector(".errorlist").textContent);
  corrected.elements.text.value = form.elements.text.value;
  show(corrected, dialog);
  corrected.elements.text.focus();
}

function whyNot(answer) {
  if (answer?.type === "opaqueredirect") return "Sign in again in another tab, then send it again.";
  return REFUSALS[answer?.status] ?? "The server did not answer. Try again.";
}

function finish(form, sent) {
  const dialog = form.closest("dialog");
  complain(form, "");
  if (dialog || form.elements.text?.value === sent) form.reset();
  if (dialog) form.elements.text.value = "";
  if (form.id === "new-comment") saveDraft(form);
  dialog?.close();
  document.dispatchEvent(new Event("reviewed"));
}

function saveDraft({ elements: { text } }) {
  if (text.value) sessionStorage.setItem(draftKey, text.value);
  else sessionStorage.removeItem(draftKey);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-dialog], dialog a[data-close]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.matches("[data-close]")) link.closest("dialog").close();
  else openDialog(link);
});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.matches("[data-review]")) return;
  event.preventDefault();
  if (form.isSending) return;
  form.isSending = true;
  await send(form).finally(() => (form.isSending = false));
});

document.addEventListener("keydown", ({ key, ctrlKey, metaKey, target }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) target.closest("[data-review], .review-form")?.requestSubmit();
});

// The comment box also keeps its draft when the reader moves to another tab of the session, or reloads.
document.addEventListener("input", ({ target: { form } }) => form?.id === "new-comment" && saveDraft(form));
const box = document.querySelector("#new-comment textarea");
if (box) box.value ||= sessionStorage.getItem(draftKey) ?? "";

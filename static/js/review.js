// Sends reviews without leaving the page. Live updates never touch what is being typed: the comment box
// is skipped by `morph`, and every other form opens in a dialog of its own at the end of the body.

import { parse } from "./morph.js";

const REFUSALS = {
  403: "You may not review here, or your sign-in has changed.",
  404: "That is no longer there.",
};
// Without an answer there is no knowing whether the server got it.
const UNCONFIRMED = "The server did not confirm this. Send it again: it will not be recorded twice.";
const dialogs = new Map();
const draftKey = `todoboard.draft:${location.pathname}`;
const submissionKey = `${draftKey}:submission`;

// Names what is being sent until it is confirmed, so that the server knows a retry from a second comment.
function newSubmission() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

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
  const forAgent = earlier?.querySelector("[name=for_agent]");
  if (forAgent && form.elements.text.value) form.elements.for_agent.checked = forAgent.checked;
  else if (forAgent?.checked) form.elements.for_agent.checked = true;
  if (form.elements.text.value) form.submission = earlier.querySelector("form").submission;
  earlier?.remove();
  dialogs.set(link.href, dialogAround(form));
  dialogs.get(link.href).showModal();
  dialogs.get(link.href).scrollTop = 0; // The note has the focus, but a long plan is read from its start.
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
  body.set("submission", (form.submission ??= newSubmission()));
  if (form.id === "new-comment") saveDraft(form);
  const options = { method: "POST", body, headers: { "X-Requested-With": "fetch" }, redirect: "manual" };
  const answer = await fetch(form.action, options).catch(() => null);
  if (answer?.status === 204) return finish(form, body.get("text"));
  if (answer?.status !== 422) return complain(form, whyNot(answer));
  const corrected = await formIn(answer);
  if (!dialog) return complain(form, corrected.querySelector(".errorlist").textContent);
  corrected.elements.text.value = form.elements.text.value;
  show(corrected, dialog);
  corrected.elements.text.focus();
  corrected.querySelector("[role=alert]")?.scrollIntoView({ block: "nearest" });
}

function whyNot(answer) {
  if (answer?.type === "opaqueredirect") return "Not sent. Sign in again in another tab, then send it again.";
  return answer?.status in REFUSALS ? `Not sent. ${REFUSALS[answer.status]}` : UNCONFIRMED;
}

function finish(form, sent) {
  const dialog = form.closest("dialog");
  complain(form, "");
  form.submission = undefined;
  if (dialog || form.elements.text?.value === sent) form.reset();
  if (dialog) form.elements.text.value = "";
  if (form.id === "new-comment") saveDraft(form);
  dialog?.close();
  document.dispatchEvent(new Event("reviewed"));
}

function saveDraft({ elements: { text, for_agent }, submission }) {
  const unconfirmed = submission && JSON.stringify({ submission, forAgent: for_agent.checked });
  for (const [key, value] of [[draftKey, text.value], [submissionKey, unconfirmed]]) {
    if (value) sessionStorage.setItem(key, value);
    else sessionStorage.removeItem(key);
  }
}

function restoreDraft(form) {
  form.elements.text.value ||= sessionStorage.getItem(draftKey) ?? "";
  const unconfirmed = JSON.parse(sessionStorage.getItem(submissionKey));
  if (!unconfirmed) return;
  form.submission = unconfirmed.submission;
  form.elements.for_agent.checked = unconfirmed.forAgent;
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
const box = document.getElementById("new-comment");
if (box) restoreDraft(box);

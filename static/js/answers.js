// One-press answers. Those that take words open in a dialog (see review.js), which live updates leave alone.

import { parse } from "./morph.js";
import "./steadiness.js";

const PATIENCE = 10000;
const NOTICE_LASTS = 10000;
const OVER = "This prompt is over, or the agent has stopped listening.";

const notice = Object.assign(document.createElement("p"), { id: "answer-notice", ariaLive: "assertive" });
document.body.append(notice);
let expiry;

function tell(text) {
  notice.textContent = text;
  clearTimeout(expiry);
  expiry = setTimeout(() => (notice.textContent = ""), NOTICE_LASTS);
}

// Returns why it was not done, or nothing.
async function post(url, fields) {
  const token = document.querySelector("[name=csrfmiddlewaretoken]").value;
  const body = new URLSearchParams(fields);
  body.delete("csrfmiddlewaretoken"); // With it, a second Stop would pass for a retry of the first.
  const headers = { "X-CSRFToken": token, "X-Requested-With": "fetch" };
  const options = { method: "POST", body, headers, redirect: "manual", signal: AbortSignal.timeout(PATIENCE) };
  const answer = await fetch(url, options).catch(() => null);
  if (answer?.status === 204) return "";
  if (answer?.status === 422) return `Not sent. ${parse(await answer.text()).querySelector(".errorlist").textContent}`;
  if (answer?.type === "opaqueredirect") return "Not sent. Sign in again.";
  if (answer?.status < 500) return "Not sent. You may no longer answer this agent, or it is gone.";
  return "The server did not confirm this. Check the page before you press again.";
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.matches("[data-press]")) return;
  event.preventDefault();
  if (form.isSending) return;
  form.isSending = true;
  form.ariaBusy = true;
  tell(await post(form.action, new FormData(form, event.submitter)));
  form.isSending = false;
  form.ariaBusy = null;
});

const away = document.getElementById("away");
away?.addEventListener("click", async () => {
  const wanted = away.ariaPressed !== "true";
  const problem = await post(away.dataset.url, { away: wanted ? "yes" : "no" });
  if (!problem) away.ariaPressed = wanted;
  tell(problem);
});

// A dialog outlives its prompt, so that nothing typed is lost, but it says so.
new MutationObserver(() => {
  for (const subject of document.querySelectorAll("dialog[open] [data-offer]")) {
    subject.dataset.note = document.getElementById(subject.dataset.offer) ? "" : OVER;
  }
}).observe(document.querySelector("main"), { childList: true, subtree: true });

if (location.hash.startsWith("#wait-") && !document.getElementById(location.hash.slice(1))) tell("That wait is over.");

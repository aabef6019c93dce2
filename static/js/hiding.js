// Hiding a card with its ×, undoing that, and the count of hidden cards. The server's push moves the cards.

const PATIENCE = 10000;
const NOTICE_LASTS = 10000;
const notice = document.getElementById("notice");
const undo = document.getElementById("undo");
const showAll = document.getElementById("show-hidden");
let expiry;

// Earlier sessions only fill an otherwise empty board, so only there does hiding one make a difference.
function hiddenCards() {
  const hasRecent = document.querySelector('.card:not([data-section="earlier"])');
  return [...document.querySelectorAll(`.hidden-card${hasRecent ? ':not([data-section="earlier"])' : ""}`)];
}

export function countHidden() {
  const { length } = hiddenCards();
  showAll.hidden = !length;
  showAll.querySelector("b").textContent = length;
}

async function post(url) {
  const headers = { "X-CSRFToken": document.querySelector("[name=csrfmiddlewaretoken]").value };
  const options = { method: "POST", headers, signal: AbortSignal.timeout(PATIENCE) };
  const answer = await fetch(url, options).catch(() => null);
  if (answer?.status === 204) return "";
  return answer ? "The server refused. Reload the page." : "The server cannot be reached.";
}

function tell(text, { undoUrl = "", failed = false } = {}) {
  notice.querySelector("span").textContent = text;
  notice.classList.toggle("failed", failed);
  undo.dataset.url = undoUrl;
  undo.hidden = !undoUrl;
  clearTimeout(expiry);
  if (text) expiry = setTimeout(() => tell(""), NOTICE_LASTS);
}

export async function hide(button) {
  const title = button.closest(".card").querySelector("h3").textContent.trim();
  const problem = await post(button.dataset.dismiss);
  if (problem) return tell(`Not hidden. ${problem}`, { failed: true });
  tell(`Hid “${title}” until its next event.`, { undoUrl: `${button.dataset.dismiss}/undo` });
  // The × goes with its card, and the keyboard's place would go too.
  if ([button, document.body].includes(document.activeElement)) undo.focus({ preventScroll: true });
}

async function restore(urls) {
  for (const url of urls) {
    const problem = await post(url);
    if (problem) return tell(`Still hidden. ${problem}`, { undoUrl: undo.dataset.url, failed: true });
  }
  tell("");
}

undo.addEventListener("click", () => restore([undo.dataset.url]));
showAll.addEventListener("click", () => restore(hiddenCards().map((card) => card.dataset.url)));

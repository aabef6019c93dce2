// Desktop notifications for agents that start waiting. Off until a person asks for them, per browser.

import { serverTime } from "./ages.js";

const SETTING = "todoboard.notify";
const NOTIFY_WITHIN = 10 * 60 * 1000; // Older waits, as from an import, get no notification.
const button = document.getElementById("notify");
let known;

const isOn = () => window.Notification?.permission === "granted" && localStorage.getItem(SETTING) === "on";

function showSetting() {
  button.hidden = !window.Notification;
  button.disabled = window.Notification?.permission === "denied";
  button.setAttribute("aria-pressed", isOn());
  if (button.disabled) button.title = "This browser blocks notifications from this site.";
}

export function announceNewWaits(cards) {
  const waits = new Map(cards.map((card) => [`${card.id}@${card.dataset.order}`, card]));
  for (const [wait, card] of waits) {
    if (known && !known.has(wait) && isOn() && serverTime() - card.dataset.order < NOTIFY_WITHIN) notify(card);
  }
  known = new Set(waits.keys());
}

function notify(card) {
  const text = (selector) => card.querySelector(selector).textContent.trim();
  // The tag keeps several open tabs from each showing one.
  const notification = new Notification(`${text(".state")}: ${text("h3")}`, { body: text(".ask"), tag: card.id });
  notification.onclick = () => {
    window.focus();
    card.scrollIntoView({ block: "center" });
  };
}

button.addEventListener("click", async () => {
  const wanted = !isOn() && (await Notification.requestPermission()) === "granted";
  localStorage.setItem(SETTING, wanted ? "on" : "off");
  showSetting();
});

showSetting();

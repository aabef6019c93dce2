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

// A wait is announced once, however often its card moves, leaves and comes back.
export function announceNewWaits(cards) {
  const isFirstLook = !known;
  known ??= new Set();
  for (const card of cards) {
    for (const need of card.querySelectorAll("[data-need]")) {
      const name = `${card.id}/${need.dataset.need}`;
      const isRecent = serverTime() - Date.parse(need.dataset.since) < NOTIFY_WITHIN;
      if (!isFirstLook && !known.has(name) && isRecent && isOn()) notify(card, need, name);
      known.add(name);
    }
  }
}

function notify(card, need, tag) {
  const title = `${need.dataset.label}: ${card.querySelector("h3").textContent.trim()}`;
  // The tag keeps several open tabs from each showing one.
  const notification = new Notification(title, { body: need.textContent.trim(), tag });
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

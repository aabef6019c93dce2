// Keeps every <time data-age> counting, by the server's clock.

const UNITS = [[2 * 86400, 86400, "d"], [2 * 3600, 3600, "h"], [60, 60, "min"], [0, 1, "s"]];
let skew = 0;

export function setServerTime(milliseconds) {
  skew = milliseconds - Date.now();
}

export function serverTime() {
  return Date.now() + skew;
}

function tick() {
  for (const time of document.querySelectorAll("time[data-age]")) {
    const seconds = Math.max((serverTime() - Date.parse(time.dateTime)) / 1000, 0);
    const [, size, unit] = UNITS.find(([least]) => seconds >= least);
    const text = `${Math.floor(seconds / size)} ${unit}`;
    if (time.textContent !== text) time.textContent = text;
  }
}

setInterval(tick, 1000);

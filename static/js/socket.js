// A websocket that shows its state and reconnects. The server starts every connection with the latest state.

import { setServerTime } from "./ages.js";

const LONGEST_PAUSE = 2500;
const DEAD_AFTER = 10000; // Two missed heartbeats.

const badge = document.getElementById("connection");
const STATES = {
  live: ["live", "Live"],
  stale: ["lost", "Not updating · retrying"],
  disconnected: ["lost", "Disconnected · retrying"],
};
let socketState, fetchFailed = false;

function show(state = socketState) {
  socketState = state;
  if (!state) return;
  const [look, text] = STATES[state === "live" && fetchFailed ? "stale" : state];
  if (badge.textContent === text) return;
  badge.dataset.state = look;
  badge.textContent = text;
}

// For a page that fetches its own updates: while that fails it is not live, however healthy its socket.
export function setFetchFailed(failed) {
  fetchFailed = failed;
  show();
}

// Whether the page shows something that its reader may no longer see: it was erased, or they have left its project.
let projects = [], erasures;
function withdraws(frame) {
  const before = { projects, erasures };
  projects = frame.projects ?? projects;
  if (frame.type === "changed") erasures = frame.erasures ?? 0;
  return frame.type === "gone" || erasures > before.erasures || before.projects.some((id) => !projects.includes(id));
}

export function listen(path, onFrame) {
  let socket, watchdog, failures = 0;

  function expectFrame() {
    clearTimeout(watchdog);
    watchdog = setTimeout(reconnect, DEAD_AFTER);
  }

  function connect() {
    socket = new WebSocket(`${location.protocol.replace("http", "ws")}//${location.host}${path}`);
    socket.onclose = reconnect;
    socket.onmessage = ({ data }) => {
      const frame = JSON.parse(data);
      if (withdraws(frame)) return location.reload();
      failures = 0;
      expectFrame();
      show(frame.type === "stale" ? "stale" : "live");
      if ("away" in frame) document.getElementById("away")?.setAttribute("aria-pressed", frame.away);
      if (frame.type === "heartbeat") setServerTime(frame.now);
      else if (frame.type !== "stale") onFrame(frame);
    };
    expectFrame();
  }

  function reconnect() {
    clearTimeout(watchdog);
    socket.onclose = socket.onmessage = null;
    socket.close();
    show("disconnected");
    if (failures++) leaveIfRefused();
    // Jitter spreads out the many pages that a restart cuts off together.
    setTimeout(connect, Math.min(250 * 2 ** failures, LONGEST_PAUSE) * (0.5 + Math.random() / 2));
  }

  connect();
}

// A refused socket looks the same as a server that is away. A plain request tells them apart.
async function leaveIfRefused() {
  const answer = await fetch(location.href, { method: "HEAD", redirect: "manual" }).catch(() => null);
  if (answer?.type === "opaqueredirect" || answer?.status === 404) location.reload();
}

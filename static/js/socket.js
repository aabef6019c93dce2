// A websocket that shows its state and reconnects. The server starts every connection with the latest state.

import { setServerTime } from "./ages.js";

const LONGEST_PAUSE = 2500;
const DEAD_AFTER = 10000; // Two missed heartbeats.

export function listen(path, onFrame) {
  const badge = document.getElementById("connection");
  let socket, watchdog, failures = 0;

  function show(state, text) {
    if (badge.dataset.state === state) return;
    badge.dataset.state = state;
    badge.textContent = text;
  }

  function expectFrame() {
    clearTimeout(watchdog);
    watchdog = setTimeout(reconnect, DEAD_AFTER);
  }

  function connect() {
    socket = new WebSocket(`${location.protocol.replace("http", "ws")}//${location.host}${path}`);
    socket.onclose = reconnect;
    socket.onmessage = ({ data }) => {
      const frame = JSON.parse(data);
      failures = 0;
      expectFrame();
      show("live", "Live");
      if (frame.type === "heartbeat") setServerTime(frame.now);
      else onFrame(frame);
    };
    expectFrame();
  }

  function reconnect() {
    clearTimeout(watchdog);
    socket.onclose = socket.onmessage = null;
    socket.close();
    show("lost", "Disconnected · retrying");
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

// Follows a session: when the server says that it changed, fetch the same view of it again.

import { loadBody } from "./calls.js";
import { morph, parse } from "./morph.js";
import { listen } from "./socket.js";

const PAUSE = 200;
const session = document.getElementById("session");
let stale = false;
let refreshing = false;

async function refresh() {
  stale = true;
  if (refreshing) return;
  refreshing = true;
  while (stale) {
    stale = false;
    const html = await fetch(location.href).then((answer) => answer.text()).catch(() => "");
    const fresh = parse(html).getElementById("session");
    if (fresh) morph(session, fresh);
    session.querySelectorAll(".call[open]").forEach(loadBody);
    await new Promise((resolve) => setTimeout(resolve, PAUSE));
  }
  refreshing = false;
}

listen(session.dataset.socket, refresh);

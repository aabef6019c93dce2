// Keeps the Review page current. Whatever changes the queue also changes a card, so the board's socket tells when.

import { morph, parse } from "./morph.js";
import { listen, setFetchFailed } from "./socket.js";

const PAUSE = 3000;
let latest = 0;
let timer = null;

async function refresh() {
  const mine = ++latest;
  const html = await fetch(location.href).then((answer) => answer.text()).catch(() => "");
  const fresh = parse(html).getElementById("queue");
  if (mine !== latest) return;
  setFetchFailed(!fresh);
  if (fresh) morph(document.getElementById("queue"), fresh);
  else refreshSoon();
}

function refreshSoon() {
  timer ??= setTimeout(() => refresh((timer = null)), PAUSE);
}

listen(`/ws/board${location.search}`, refreshSoon);
document.addEventListener("reviewed", refresh);

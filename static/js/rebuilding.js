// Keeps the banner about a rebuild current, until the rebuild has finished.

import { morph, parse } from "./morph.js";

const banner = document.getElementById("rebuilding");

while (banner.querySelector("progress")) {
  await new Promise((resolve) => setTimeout(resolve, 2000));
  const answer = document.hidden ? null : await fetch(banner.dataset.source).catch(() => null);
  if (answer?.ok && !answer.redirected) morph(banner, [...parse(await answer.text()).childNodes], "innerHTML");
}

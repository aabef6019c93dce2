// On a phone the outcome starts folded to its headline, so that the plan stays on the first screen.

if (matchMedia("(max-width: 900px)").matches && document.querySelector("#steps")) document.querySelector("#outcome").open = false;

/** Shows a window's details on hover and on focus. Without it, browsers show them on hover only. */
export const CAPACITY_SCRIPT = /* js */ `
const GAP = 8;
const tooltip = document.querySelector("#tooltip");

/** Below the shape, or else above it, so that it hides nothing of what it describes. */
function show(hold, pointerX) {
  tooltip.textContent = hold.getAttribute("aria-label");
  tooltip.hidden = false;
  const { left, top, bottom } = hold.getBoundingClientRect();
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const x = Math.min(pointerX ?? left, document.documentElement.clientWidth - width - GAP);
  const y = bottom + GAP + height < innerHeight ? bottom + GAP : top - GAP - height;
  tooltip.style.translate = scrollX + Math.max(x, GAP) + "px " + (scrollY + y) + "px";
}

function hide() {
  tooltip.hidden = true;
}

for (const hold of document.querySelectorAll(".hold")) {
  // The browser would show the title as a second tooltip.
  const title = hold.querySelector("title");
  hold.setAttribute("aria-label", title.textContent);
  title.remove();
  hold.addEventListener("pointermove", (event) => show(hold, event.clientX));
  hold.addEventListener("focus", () => show(hold));
  hold.addEventListener("pointerleave", hide);
  hold.addEventListener("blur", hide);
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") hide();
});
`;

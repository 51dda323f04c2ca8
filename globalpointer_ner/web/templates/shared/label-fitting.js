// Move labels that would run off the side of their block of text back inside it.

export function keepLabelsInside(block) {
  const fit = () => shiftLabels(block);
  new ResizeObserver(fit).observe(block);
  block.addEventListener("contentvisibilityautostatechange", fit);
}

function shiftLabels(block) {
  const anchors = [...block.querySelectorAll("[data-label]")];
  // Measuring would lay out a block that the browser has skipped, of which a long text has thousands.
  if (!anchors[0]?.checkVisibility({contentVisibilityAuto: true})) return;
  const edges = block.getBoundingClientRect();
  const shifts = anchors.map(anchor => {
    const box = anchor.getClientRects()[0];
    const width = parseFloat(getComputedStyle(anchor, "::after").width);
    const overflow = anchor.matches(".leftward") ? edges.left - (box.right - width) : box.left + width - edges.right;
    return overflow > 0 ? overflow + 2 : 0;
  });
  anchors.forEach((anchor, index) => anchor.style.setProperty("--shift", `${shifts[index]}px`));
}

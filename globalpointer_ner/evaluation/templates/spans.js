// Draw spans as labelled lines under a text, with overlapping ones stacked.
// A span has start, end, label, colour, title and, optionally, dashed. Offsets count code points.
function drawSpans(text, spans) {
  const characters = Array.from(text), busyUntil = [], starting = new Map();
  const edges = new Set([0, characters.length]);
  for (const span of [...spans].sort((a, b) => a.start - b.start || a.end - b.end)) {
    let lane = busyUntil.findIndex(position => position <= span.start);
    if (lane < 0) lane = busyUntil.length;
    busyUntil[lane] = Math.max(span.end, span.start + span.label.length);  // A label needs room too.
    starting.set(span.start, [...(starting.get(span.start) || []), {...span, lane}]);
    edges.add(span.start).add(span.end);
  }
  const part = (name, span) => {
    const element = document.createElement("span");
    element.className = name;
    element.style.setProperty("--lane", span.lane);
    element.style.setProperty("--colour", span.colour);
    element.style.setProperty("--stroke", span.dashed ? "dashed" : "solid");
    element.title = span.title;
    return element;
  };
  const block = document.createElement("div");
  block.className = "text";
  block.dir = "auto";
  block.style.setProperty("--lanes", busyUntil.length);
  const cuts = [...edges].sort((a, b) => a - b);
  let open = [];
  cuts.slice(0, -1).forEach((cut, index) => {
    const fresh = starting.get(cut) || [];
    for (const span of fresh) block.appendChild(part("anchor", span)).dataset.label = span.label;
    open = [...open.filter(span => span.end > cut), ...fresh].sort((a, b) => b.lane - a.lane);
    open.reduce((parent, span) => parent.appendChild(part("line", span)), block)
      .append(characters.slice(cut, cuts[index + 1]).join(""));
  });
  return block;
}

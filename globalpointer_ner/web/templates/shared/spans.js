// Draw spans as labelled lines under a text, with overlapping ones stacked.
import {RIGHT_TO_LEFT, anchorOf} from "shared/anchors.js";
import {element} from "shared/dom.js";

// A span has start, end, label, title, and a colour or a className. Offsets count UTF-16 units of the whole text,
// of which one passage is drawn. `matches` are ranges to mark.
export function drawSpans(wholeText, passage, spans, matches = []) {
  const text = wholeText.slice(passage.start, passage.end);
  const clip = range => ({
    ...range, start: Math.max(0, range.start - passage.start), end: Math.min(range.end, passage.end) - passage.start,
  });
  const mixed = RIGHT_TO_LEFT.test(text);
  const stacked = stack(spans.map(clip), mixed);
  const lanes = stacked.reduce((most, span) => Math.max(most, span.lane + 1), 0);

  const block = element("div", {className: "text", dir: "auto"});
  block.style.setProperty("--lanes", lanes);
  const anchors = stacked.map(span => labelled(anchorOf(text, span, mixed), span));
  wrap(block, text, [
    ...anchors.filter(({whole}) => whole).sort((one, other) => one.start - other.start),
    ...stacked.sort((one, other) => other.lane - one.lane).map(span => ({...span, make: () => part("line", span)})),
    ...anchors.filter(({whole}) => !whole),
    ...matches.map(clip).map(range => ({...range, make: () => element("mark")})),
  ]);
  return block;
}

// Give each span the first lane that has room for it and for its label.
function stack(spans, mixed) {
  const busyUntil = [];
  return spans.sort((one, other) => one.start - other.start || one.end - other.end).map(span => {
    const overhang = Math.max(0, span.label.length - (span.end - span.start));
    // Where directions mix, a long label may hang over the words before it.
    const from = mixed ? span.start - overhang : span.start;
    let lane = busyUntil.findIndex(position => position <= from);
    if (lane < 0) lane = busyUntil.length;
    busyUntil[lane] = span.end + overhang;
    return {...span, lane};
  });
}

// Only the first of an anchor's elements bears the label.
function labelled(anchor, span) {
  const bearer = part(anchor.leftward ? "anchor leftward" : "anchor", span);
  bearer.dataset.label = span.label;
  return {...anchor, make: () => bearer.parentNode ? element("span") : bearer};
}

function part(name, span) {
  const made = element("span", {className: `${name} ${span.className ?? ""}`.trim(), title: span.title});
  made.style.setProperty("--lane", span.lane);
  if (span.colour) made.style.setProperty("--colour", span.colour);
  return made;
}

// Add the text to the block, with each range in an element from its `make`. Earlier ranges go outside later ones,
// and a range gets a further element wherever one outside it begins or ends.
function wrap(block, text, ranges) {
  const cuts = [...new Set([0, text.length, ...ranges.flatMap(({start, end}) => [start, end])])].sort((a, b) => a - b);
  const open = [];
  const innermost = () => open.at(-1)?.node ?? block;
  cuts.slice(0, -1).forEach((cut, index) => {
    const wanted = ranges.filter(({start, end}) => start <= cut && cut < end);
    const stale = open.findIndex(({range}, depth) => range !== wanted[depth]);
    if (stale >= 0) open.length = stale;
    for (const range of wanted.slice(open.length)) open.push({range, node: innermost().appendChild(range.make())});
    innermost().append(text.slice(cut, cuts[index + 1]));
  });
}

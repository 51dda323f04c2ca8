// Draw spans as labelled lines under a text, with overlapping ones stacked.
import {RIGHT_TO_LEFT, anchorOf} from "shared/anchors.js";
import {element} from "shared/dom.js";
import {keepLabelsInside} from "shared/label-fitting.js";

const LEFT_TO_RIGHT_MARK = "\u200e";
const RIGHT_TO_LEFT_MARK = "\u200f";
// As much of a label as fits across a phone, up to the end of a word if there is one.
const LABEL_ROW = /.{1,40}(?:$|[\s_-])|.{1,40}/gu;

// A block that shows one passage of a text. `matches` are ranges to highlight. Offsets count UTF-16 units of the whole
// text. A span has start, end, label, a colour or a className, a title, and optionally what a screen reader says of it.
export function drawSpans(wholeText, passage, spans, matches = []) {
  const text = wholeText.slice(passage.start, passage.end);
  const clip = range => ({
    ...range, start: Math.max(0, range.start - passage.start), end: Math.min(range.end, passage.end) - passage.start,
  });
  const directionMark = directionMarkAt(wholeText, passage.start);
  const mixed = directionMark === RIGHT_TO_LEFT_MARK || RIGHT_TO_LEFT.test(text);
  const stacked = stack(spans.map(clip));

  const block = element("div", {className: "text", dir: "auto"});
  block.dataset.directionMark = directionMark;
  block.style.setProperty("--levels", stacked.reduce((most, span) => Math.max(most, span.level + span.rows.length), 0));
  const anchors = stacked.map(span => labelRange(anchorOf(text, span, mixed), span));
  wrap(block, text, [
    ...anchors.filter(({whole}) => whole).sort((one, other) => one.start - other.start),
    ...stacked.sort((one, other) => other.level - one.level).map(lineRange),
    ...anchors.filter(({whole}) => !whole),
    ...matches.map(clip).map(range => ({...range, make: () => element("mark")})),
  ]);
  keepLabelsInside(block);
  return block;
}

// A paragraph runs the way its first letter does. A passage that starts later in one needs a mark to keep that direction.
function directionMarkAt(text, offset) {
  const before = text.slice(0, offset);
  const firstLetter = before.slice(before.lastIndexOf("\n") + 1).match(/\p{L}/u)?.[0];
  if (!firstLetter) return "";
  return RIGHT_TO_LEFT.test(firstLetter) ? RIGHT_TO_LEFT_MARK : LEFT_TO_RIGHT_MARK;
}

// Give each span the first level that has room for it and for its label. Each further row of a label takes a level too.
function stack(spans) {
  const busyUntil = [];
  return spans.sort((one, other) => one.start - other.start || one.end - other.end).map(span => {
    const rows = span.label.match(LABEL_ROW) ?? [""];
    // A long label hangs over the words after it or, at the edge or where directions mix, over those before it.
    const overhang = Math.max(0, ...rows.map(row => row.length - (span.end - span.start)));
    let level = 0;
    while (busyUntil.slice(level, level + rows.length).some(position => position > span.start - overhang)) level++;
    rows.forEach((_, row) => { busyUntil[level + row] = span.end + overhang; });
    return {...span, level, rows};
  });
}

// Only the first of an anchor's elements shows the label.
function labelRange(anchor, span) {
  const first = styled(anchor.leftward ? "anchor leftward" : "anchor", span);
  first.dataset.label = span.rows.join("\n");
  return {...anchor, make: () => first.parentNode ? element("span") : first};
}

// Only the last of a line's elements has the label for a screen reader, which so hears it after the words.
function lineRange(span) {
  let last = null;
  const make = () => {
    last?.removeAttribute("data-spoken");
    last = styled("line", span);
    last.dataset.spoken = ` (${span.spoken ?? span.label})`;
    return last;
  };
  return {...span, make};
}

function styled(name, span) {
  const made = element("span", {className: `${name} ${span.className ?? ""}`.trim(), title: span.title});
  made.style.setProperty("--level", span.level);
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

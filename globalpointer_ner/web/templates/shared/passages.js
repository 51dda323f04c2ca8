// Cut a long text into passages, so that only those wanted are drawn and each is spaced for its own spans.

const SHORTEST = 400;
const LONGEST = 800;
const CONTEXT = 120;
// What a passage should end with, best first.
const ENDINGS = [/\n/g, /[.!?؟।]\s|[。！？]/g, /\s/g, /[^\p{M}](?![\p{M}\u200d])/gu];

// A list of {start, end}. A span is cut in two only when there is no other place.
export function cutPassages(text, spans) {
  const passages = [];
  const depths = text.length > LONGEST ? depthsOf(text, spans) : [];
  let start = 0;
  while (text.length - start > LONGEST) {
    const end = bestCut(text, start, depths);
    passages.push({start, end});
    start = end;
  }
  return [...passages, {start, end: text.length}];
}

// The {start, end} of these spans with some words on either side.
export function passageAround(text, spans) {
  const start = Math.min(...spans.map(span => span.start));
  const end = Math.max(...spans.map(span => span.end));
  return {start: cutAfter(text, start - CONTEXT), end: cutAfter(text, end + CONTEXT)};
}

// The end of the word at this offset or, in a text with no spaces, of the character.
function cutAfter(text, offset) {
  if (offset <= 0) return 0;
  const ahead = text.slice(offset, offset + CONTEXT / 4);
  const match = ahead.match(/\s/) ?? ahead.match(/[^\p{M}](?![\p{M}\u200d])/u);
  return Math.min(text.length, match ? offset + match.index + match[0].length : offset);
}

// For each passage, the ranges that reach into it.
export function rangesByPassage(passages, ranges) {
  const held = passages.map(() => []);
  let first = 0;
  for (const range of [...ranges].sort((one, other) => one.start - other.start)) {
    while (first + 1 < passages.length && passages[first].end <= range.start) first++;
    for (let index = first; index < passages.length && passages[index].start < range.end; index++) {
      held[index].push(range);
    }
  }
  return held;
}

// How many spans a cut at each offset would go through.
function depthsOf(text, spans) {
  const depths = new Int32Array(text.length + 1);
  for (const {start, end} of spans) {
    depths[start + 1]++;
    depths[end]--;
  }
  for (let offset = 1; offset < depths.length; offset++) depths[offset] += depths[offset - 1];
  return depths;
}

function bestCut(text, start, depths) {
  const earliest = start + SHORTEST;
  const stretch = text.slice(earliest, start + LONGEST);
  let best = earliest;
  let fewest = Infinity;
  for (const ending of ENDINGS) {
    for (const match of stretch.matchAll(ending)) {
      const cut = earliest + match.index + match[0].length;
      if (depths[cut] === 0) return cut;
      if (depths[cut] < fewest) [best, fewest] = [cut, depths[cut]];
    }
  }
  return best;
}

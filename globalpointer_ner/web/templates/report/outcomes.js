// Sort the differences between gold and predicted spans into kinds, by the rules of `mistakes.py`.

export const KINDS = ["correct", "wrong label", "wrong boundary", "missed", "spurious"];

const samePlace = (one, other) => one.start === other?.start && one.end === other.end;
// What more it takes for two overlapping spans to be a pair.
const RULES = [
  ["wrong label", samePlace],
  ["wrong boundary", (one, other) => one.label === other.label],
  ["wrong boundary", () => true],
];

// Give each document its `outcomes`, a list of {kind, gold, predicted}, for the spans that `keeps` accepts. A wrong
// prediction that only the baseline made is of the kind "gone".
export function sortOutcomes(documents, keeps) {
  for (const source of documents) {
    const outcomes = [], wanted = [], spare = [];
    for (const span of source.spans) {
      span.kept = keeps(span);
      if (span.gold && span.kept) outcomes.push({kind: "correct", gold: span, predicted: span});
      else if (span.gold) wanted.push(span);
      else if (span.kept) spare.push(span);
      else if (span.baseline) outcomes.push({kind: "gone", gold: null, predicted: span});
    }
    source.outcomes = wanted.length || spare.length ? outcomes.concat(pair(wanted, spare)) : outcomes;
    if (source.spans.length < 2) continue;
    // A correct prediction falls where its gold span does, so gold goes last.
    markNesting(source.spans.filter(span => span.kept));
    markNesting(source.spans.filter(span => span.gold));
  }
}

function pair(gold, predicted) {
  const outcomes = [], wanted = overlapping(gold, predicted), spare = new Set(predicted);
  for (const [kind, fits] of RULES) {
    for (const [span, others] of wanted) {
      const rivals = others.filter(other => spare.has(other) && fits(span, other));
      if (!rivals.length) continue;
      const partner = rivals.reduce((best, other) => shared(span, other) > shared(span, best) ? other : best);
      outcomes.push({kind, gold: span, predicted: partner});
      wanted.delete(span);
      spare.delete(partner);
    }
  }
  for (const span of wanted.keys()) outcomes.push({kind: "missed", gold: span, predicted: null});
  for (const span of spare) outcomes.push({kind: "spurious", gold: null, predicted: span});
  return outcomes;
}

// A map from each span to the others that overlap it, by one sweep of the text.
function overlapping(spans, others) {
  const found = new Map();
  let running = [], passed = 0;
  for (const span of spans) {
    while (others[passed]?.start < span.start) running.push(others[passed++]);
    running = running.filter(other => other.end > span.start);
    let reached = passed;
    while (others[reached]?.start < span.end) reached++;
    found.set(span, running.concat(others.slice(passed, reached)));
  }
  return found;
}

// Overlap as a share of the stretch that the two cover.
function shared(one, other) {
  const overlap = Math.min(one.end, other.end) - Math.max(one.start, other.start);
  return overlap / (Math.max(one.end, other.end) - Math.min(one.start, other.start));
}

// An inner span lies inside another, or shares its place with another.
function markNesting(spans) {
  let reach = -1;
  spans.forEach((span, index) => {
    span.nesting = span.end <= reach || samePlace(span, spans[index + 1]) ? "inner" : "outer";
    reach = Math.max(reach, span.end);
  });
}

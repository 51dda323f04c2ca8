// Sort the differences between gold and predicted spans into kinds, by the rules of `evaluation/mistakes.py`.

export const KINDS = ["correct", "wrong label", "wrong boundary", "missed", "spurious"];

const samePlace = (one, other) => one.start === other?.start && one.end === other.end;
// What more it takes for two overlapping spans to be a pair.
const RULES = [
  ["wrong label", samePlace],
  ["wrong boundary", (one, other) => one.label === other.label],
  ["wrong boundary", () => true],
];

// A list of {kind, gold, predicted} for a document's spans, of which `isPredicted` picks one system's.
export function outcomesOf(spans, isPredicted) {
  const correct = spans.filter(span => span.gold && isPredicted(span));
  const unfound = spans.filter(span => span.gold && !isPredicted(span));
  const wrong = spans.filter(span => !span.gold && isPredicted(span));
  return [...correct.map(span => ({kind: "correct", gold: span, predicted: span})), ...pair(unfound, wrong)];
}

function pair(gold, predicted) {
  const outcomes = [];
  const unpairedGold = overlapping(gold, predicted);
  const unpairedPredictions = new Set(predicted);
  for (const [kind, fits] of RULES) {
    for (const [span, others] of unpairedGold) {
      const rivals = others.filter(other => unpairedPredictions.has(other) && fits(span, other));
      if (!rivals.length) continue;
      const partner = rivals.reduce((best, other) => overlapRatio(span, other) > overlapRatio(span, best) ? other : best);
      outcomes.push({kind, gold: span, predicted: partner});
      unpairedGold.delete(span);
      unpairedPredictions.delete(partner);
    }
  }
  for (const span of unpairedGold.keys()) outcomes.push({kind: "missed", gold: span, predicted: null});
  for (const span of unpairedPredictions) outcomes.push({kind: "spurious", gold: null, predicted: span});
  return outcomes;
}

// A map from each span to the others that overlap it. Both lists are in reading order.
export function overlapping(spans, others) {
  const found = new Map();
  let running = [];
  let passed = 0;
  for (const span of spans) {
    while (others[passed]?.start < span.start) running.push(others[passed++]);
    running = running.filter(other => other.end > span.start);
    let reached = passed;
    while (others[reached]?.start < span.end) reached++;
    found.set(span, running.concat(others.slice(passed, reached)));
  }
  return found;
}

// The intersection of two spans over their union.
function overlapRatio(one, other) {
  const overlap = Math.min(one.pointEnd, other.pointEnd) - Math.max(one.pointStart, other.pointStart);
  return overlap / (Math.max(one.pointEnd, other.pointEnd) - Math.min(one.pointStart, other.pointStart));
}

// Set each span's `nesting`. An inner span lies inside another, or shares its place with another.
export function markNesting(spans) {
  let reach = -1;
  spans.forEach((span, index) => {
    span.nesting = span.end <= reach || samePlace(span, spans[index + 1]) ? "inner" : "outer";
    reach = Math.max(reach, span.end);
  });
}

// Compare a document's outcomes with the baseline's.
//
// An outcome is "fixed" where the model is right and the baseline was wrong, and "broke" the other way round. Where
// both are wrong it is neither, even if their mistakes differ.
import {outcomesOf, overlapping} from "report/outcomes.js";

// The kind of outcome that stands for a spurious entity of the baseline's, where the model rightly has nothing.
export const BASELINE_ONLY = "baseline only";

// The outcomes, each with its `change`, or null, and with `baseline`: the baseline's span there, or null.
export function compareWithBaseline(spans, outcomes) {
  const theirs = outcomesOf(spans, span => span.baseline);
  const byGold = new Map(theirs.map(outcome => [outcome.gold, outcome]));
  const newlySpurious = spuriousAlone(outcomes, spans.filter(span => span.baseline !== span.gold));
  const gone = spuriousAlone(theirs, spans.filter(span => span.kept !== span.gold));

  const compared = outcomes.map(outcome => {
    if (!outcome.gold) return {...outcome, baseline: null, change: newlySpurious.has(outcome.predicted) ? "broke" : null};
    const {kind, predicted} = byGold.get(outcome.gold);
    return {...outcome, baseline: predicted, change: changeBetween(kind === "correct", outcome.kind === "correct")};
  });
  return [...compared, ...[...gone].map(baseline => ({kind: BASELINE_ONLY, gold: null, predicted: null, baseline, change: "fixed"}))];
}

function changeBetween(wasRight, isRight) {
  if (wasRight === isRight) return null;
  return isRight ? "fixed" : "broke";
}

// The set of one system's spurious spans that overlap none of the other system's mistakes.
function spuriousAlone(outcomes, mistakes) {
  const spurious = outcomes.filter(({kind}) => kind === "spurious").map(({predicted}) => predicted);
  const overlaps = overlapping(spurious, mistakes);
  return new Set(spurious.filter(span => !overlaps.get(span).length));
}

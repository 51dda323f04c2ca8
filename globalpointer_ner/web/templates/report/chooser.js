// The thresholds that reach a wanted precision or recall. A goal is {measure, value}, such as a precision of 0.95.
//
// Where labels compete for the same words, one label's threshold changes another's scores. So the labels' own
// thresholds are found together and are only offered together.
import {withThreshold} from "report/address.js";
import {makeLink, withView} from "report/links.js";
import {table} from "report/tables.js";
import {EVERY_LABEL, modelLabels, rankingOf, thresholdsFor} from "report/thresholds.js";
import {element, isolated} from "shared/dom.js";
import {percent} from "shared/format.js";

// In the first rounds every label takes its best threshold. After them only one that falls short moves, so that two
// labels do not undo each other for ever.
const FREE_ROUNDS = 3;
const MAX_ROUNDS = 20;

export function chooserTable({measure, target, scope, moved}) {
  const goal = {measure, value: target / 100};
  const ranking = rankingOf(scope, thresholdsFor(moved));
  const threshold = thresholdFor(ranking, goal);
  const rows = [row(scope, ranking, threshold, goal, state => withThreshold(state, scope, threshold))];
  const notes = [];
  if (scope !== EVERY_LABEL) {
    notes.push("This holds with the other labels' thresholds as they are now.");
  } else if (modelLabels.length > 1) {
    const thresholds = thresholdsByLabel(goal);
    const useAll = state => ({...state, moved: thresholds});
    rows.push(...modelLabels.map(label => row(label, rankingOf(label, thresholds), thresholds.get(label), goal, useAll)));
    const link = makeLink(element("a", {}, "Use each label's own"), useAll);
    notes.push(link, ". They hold together. For one label alone, choose it beside the slider.");
  }
  return [table(["", element("code", {}, "--threshold"), "Precision", "Recall"], rows), element("p", {className: "note"}, ...notes)];
}

function thresholdFor(ranking, {measure, value}) {
  return measure === "recall" ? ranking.thresholdForRecall(value) : ranking.thresholdForPrecision(value);
}

const reaches = (counts, goal) => counts[goal.measure] >= goal.value;

// A map from each label to its threshold for the goal, given all the others'. One that has none stays as evaluated.
function thresholdsByLabel(goal) {
  const evaluated = thresholdsFor(new Map());
  const thresholds = new Map(evaluated);
  let changed = true;
  for (let round = 0; changed && round < MAX_ROUNDS; round++) {
    changed = false;
    for (const [label, present] of thresholds) {
      const ranking = rankingOf(label, thresholds);
      if (round >= FREE_ROUNDS && reaches(ranking.countsAt(present), goal)) continue;
      thresholds.set(label, thresholdFor(ranking, goal) ?? evaluated.get(label));
      changed ||= thresholds.get(label) !== present;
    }
  }
  return thresholds;
}

// `use` maps the page's state to the one in which this row's threshold is in force.
function row(scope, ranking, threshold, goal, use) {
  const name = scope === EVERY_LABEL ? element("i", {}, "every label") : isolated(scope);
  const counts = ranking.countsAt(threshold ?? 1);
  const reached = reaches(counts, goal);
  // The most recall that can be had is still of use. The most precision is usually that of a handful of entities.
  if (!reached && (goal.measure === "precision" || !counts.correct)) return [name, "out of reach", "·", "·"];
  const linkToMistakes = (text, side) => {
    const view = withView({side, label: scope || undefined});
    return makeLink(element("a", {}, text), state => view(use(state)), {toExamples: true});
  };
  return [
    name,
    makeLink(element("a", {title: "Use this threshold"}, `${threshold}`), use),
    linkToMistakes(percent(counts.precision), "predicted"),
    linkToMistakes(`${reached ? "" : "only "}${percent(counts.recall)}`, "gold"),
  ];
}

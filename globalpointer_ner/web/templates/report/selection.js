// Which outcomes a view asks for. Each figure's link is a view, so the facts that figures count are defined here too.
import {BASELINE_ONLY} from "report/baseline.js";
import {documents, mentionOf} from "report/corpus.js";
import {Search} from "report/search.js";

export const BINS = 10;
export const binOf = span => Math.min(BINS - 1, Math.floor(span.score * BINS));

// What a view can ask of one span, by the name that it has in the address.
export const FACTS = {
  label: span => span.label,
  language: span => span.doc.language,
  length: span => span.lengthName,
  nesting: span => span.nesting,
  training: span => span.training,
  mention: mentionOf,
  score: span => span.kept ? `${binOf(span) / BINS}–${(binOf(span) + 1) / BINS}` : null,
  span: span => `${span.pointStart}–${span.pointEnd}`,
};
const ENTITY_FILTERS = [...Object.keys(FACTS).filter(name => name !== "language"), "side", "gold", "predicted"];

// The span that an outcome is about.
export const subjectOf = ({gold, predicted, baseline}) => gold ?? predicted ?? baseline;
export const isAgainstBaseline = view => view.kind === "fixed" || view.kind === "broke";
// Whether a view asks nothing of the entities, so that a text with none fits too.
export const listsWholeTexts = view => view.kind === "all" && !ENTITY_FILTERS.some(name => name in view);
export const searchOf = view => view.search ? new Search(view.search) : null;

// An outcome's [gold, predicted] labels in the confusion matrix, with "" for none. A wrong boundary is in two cells.
export function cellsOf({kind, gold, predicted}) {
  if (kind === "wrong boundary") return [[gold.label, ""], ["", predicted.label]];
  return [[gold?.label ?? "", predicted?.label ?? ""]];
}

// The documents that fit, each as {doc, chosen}, where `chosen` lists its outcomes that fit.
export function select(view) {
  const fits = outcomeTest(view);
  const search = searchOf(view);
  const needsNoOutcome = listsWholeTexts(view) || view.document;
  const selection = [];
  for (const doc of documents) {
    if (view.document && doc.number !== Number(view.document)) continue;
    if (view.language && doc.language !== view.language) continue;
    if (search && !search.isIn(doc)) continue;
    const chosen = doc.outcomes.filter(fits);
    if (chosen.length || needsNoOutcome) selection.push({doc, chosen});
  }
  return selection;
}

function outcomeTest(view) {
  const asked = Object.entries(FACTS).filter(([name]) => name in view);
  const spanFits = span => span !== null && asked.every(([name, factOf]) => factOf(span) === view[name]);
  if (isAgainstBaseline(view)) {
    const sideFits = outcome => !view.side || view.side === (outcome.gold ? "gold" : "predicted");
    return outcome => outcome.change === view.kind && sideFits(outcome) && spanFits(subjectOf(outcome));
  }
  const kindFits = kind => view.kind === "all" || (view.kind === "mistakes" ? kind !== "correct" : kind === view.kind);
  const cellFits = ([gold, predicted]) => gold === (view.gold ?? gold) && predicted === (view.predicted ?? predicted);
  const byCell = "gold" in view || "predicted" in view;
  return outcome => {
    if (outcome.kind === BASELINE_ONLY || !kindFits(outcome.kind)) return false;
    if (byCell && !cellsOf(outcome).some(cellFits)) return false;
    return (view.side !== "predicted" && spanFits(outcome.gold)) || (view.side !== "gold" && spanFits(outcome.predicted));
  };
}

// Which outcomes a view asks for. Each figure's link is a view, so the facts that figures count are defined here too.
import {documents, mentionOf} from "report/corpus.js";

export const BINS = 10;
export const binOf = span => Math.min(BINS - 1, Math.floor(span.score * BINS));

// What a view can ask of one span, by the name that it has in the address.
export const FACTS = {
  label: span => span.label,
  language: span => span.source.language,
  length: span => span.length,
  nesting: span => span.nesting,
  training: span => span.training,
  mention: mentionOf,
  score: span => span.kept ? `${binOf(span) / BINS}–${(binOf(span) + 1) / BINS}` : null,
  span: span => `${span.start}–${span.end}`,
};

// "fixed" or "broke" if the model and the baseline differ on this span.
export function changeOf(span) {
  if (span.kept === span.baseline) return null;
  return span.kept === span.gold ? "fixed" : "broke";
}

// An outcome's [gold, predicted] labels in the confusion matrix, with "" for none. A wrong boundary is in two cells.
export function cellsOf({kind, gold, predicted}) {
  if (kind === "wrong boundary") return [[gold.label, ""], ["", predicted.label]];
  return [[gold?.label ?? "", predicted?.label ?? ""]];
}

// The documents that fit, each as {source, chosen}, where `chosen` lists its outcomes that fit.
export function select(view) {
  const fits = outcomeTest(view), search = searchPattern(view);
  // Nothing is asked of the entities, so a text that has none fits too.
  const open = view.kind === "all" && [...Object.keys(FACTS), "side", "gold", "predicted"]
    .every(name => name === "language" || !(name in view));
  const selection = [];
  for (const source of documents) {
    if (view.document && source.number !== Number(view.document)) continue;
    if (view.language && source.language !== view.language) continue;
    if (search && source.text.search(search) < 0) continue;
    const chosen = source.outcomes.filter(fits);
    if (chosen.length || open || view.document) selection.push({source, chosen, open});
  }
  return selection;
}

export function searchPattern({search}) {
  return search ? new RegExp(search.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"), "giu") : null;
}

function outcomeTest(view) {
  const asked = Object.entries(FACTS).filter(([name]) => name in view);
  const byChange = view.kind === "fixed" || view.kind === "broke";
  const spanFits = span => span !== null && asked.every(([name, factOf]) => factOf(span) === view[name])
    && (!byChange || changeOf(span) === view.kind);
  const kindFits = kind => {
    if (byChange) return true;
    if (view.kind === "all") return kind !== "gone";
    return view.kind === "mistakes" ? kind !== "correct" && kind !== "gone" : kind === view.kind;
  };
  const cellFits = ([gold, predicted]) => gold === (view.gold ?? gold) && predicted === (view.predicted ?? predicted);
  const byCell = "gold" in view || "predicted" in view;
  return outcome => {
    if (!kindFits(outcome.kind) || (byCell && !cellsOf(outcome).some(cellFits))) return false;
    // Against the baseline, a correct prediction is gold that was found, and does not count again as a prediction.
    const predicted = byChange && outcome.kind === "correct" ? null : outcome.predicted;
    return (view.side !== "predicted" && spanFits(outcome.gold)) || (view.side !== "gold" && spanFits(predicted));
  };
}

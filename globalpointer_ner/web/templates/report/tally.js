// Count everything that the tables show, from the documents' present outcomes.
import {BASELINE_ONLY} from "report/baseline.js";
import {documents, mentionOf} from "report/corpus.js";
import {Counts} from "report/counts.js";
import {KINDS} from "report/outcomes.js";
import {BINS, FACTS, binOf, cellsOf, subjectOf} from "report/selection.js";

const SLICES = ["label", "language", "length", "nesting", "training"];

// Counts of pairs of names.
class Pairs extends Map {
  add(first, second) {
    const row = entry(this, first, () => new Map());
    row.set(second, (row.get(second) ?? 0) + 1);
  }

  count(first, second) {
    return this.get(first)?.get(second) ?? 0;
  }

  // As [first, second, count].
  mostCommon() {
    return [...this].flatMap(([first, row]) => [...row].map(cell => [first, ...cell])).sort((a, b) => b[2] - a[2]);
  }
}

export function tally() {
  const figures = {
    total: new Counts(),
    kinds: new Map(KINDS.map(kind => [kind, 0])),
    slices: Object.fromEntries(SLICES.map(name => [name, new Map()])),
    bins: Array.from({length: BINS}, () => ({counts: new Counts(), scores: 0, name: null})),
    changes: new Pairs(), confusion: new Pairs(), missed: new Pairs(), spurious: new Pairs(),
  };
  for (const {spans, outcomes} of documents) {
    for (const span of spans) countSpan(figures, span);
    for (const outcome of outcomes) countOutcome(figures, outcome);
  }
  return figures;
}

function countSpan({total, slices, bins}, span) {
  if (!span.gold && !span.kept) return;
  total.add(span);
  for (const name of SLICES) entry(slices[name], FACTS[name](span), () => new Counts()).add(span);
  if (span.kept && span.score !== null) {
    const bin = bins[binOf(span)];
    bin.counts.add(span);
    bin.scores += span.score;
    bin.name ??= FACTS.score(span);
  }
}

function countOutcome({kinds, changes, confusion, missed, spurious}, outcome) {
  const {kind, gold, predicted, change} = outcome;
  if (change) changes.add(subjectOf(outcome).label, `${change} ${gold ? "gold" : "predicted"}`);
  if (kind === BASELINE_ONLY) return;
  kinds.set(kind, kinds.get(kind) + 1);
  for (const [wanted, found] of cellsOf(outcome)) confusion.add(wanted, found);
  if (kind === "missed") missed.add(gold.label, mentionOf(gold));
  if (kind === "spurious") spurious.add(predicted.label, mentionOf(predicted));
}

function entry(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  return map.get(key);
}

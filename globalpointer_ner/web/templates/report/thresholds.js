// The thresholds in force, for every label or for each, and how to ask for them on the command line.
import {documents, floor, labels, thresholdsInForce} from "report/corpus.js";
import {Ranking} from "report/ranking.js";

// The name of the scope that holds every label.
export const EVERY_LABEL = "";

function rank() {
  const scopes = new Map([EVERY_LABEL, ...labels].map(scope => [scope, []]));
  for (const {spans} of documents) {
    for (const span of spans) {
      scopes.get(EVERY_LABEL).push(span);
      scopes.get(span.label).push(span);
    }
  }
  const ranked = [...scopes].map(([scope, own]) => [scope, new Ranking(own)]);
  return new Map(ranked.filter(([scope, ranking]) => scope === EVERY_LABEL || ranking.scores.length));
}

// By scope. A label that is never predicted has none, since the model may not know it.
export const rankings = rank();
const predictedLabels = labels.filter(label => rankings.has(label));
export const isUsable = threshold => threshold > 0 && threshold >= floor && threshold < 1;

// In what follows, `moved` maps a scope to the threshold that the user chose for it.
export function keeper(moved) {
  const overall = moved.get(EVERY_LABEL);
  return span => {
    const threshold = moved.get(span.label) ?? overall;
    return threshold === undefined ? span.evaluated : span.candidate && span.score > threshold;
  };
}

// Null if the labels differ.
export function thresholdOf(scope, moved) {
  if (scope !== EVERY_LABEL) return moved.get(scope) ?? moved.get(EVERY_LABEL) ?? evaluatedThreshold(scope);
  const values = new Set(predictedLabels.map(label => thresholdOf(label, moved)));
  return moved.get(EVERY_LABEL) ?? (values.size === 1 ? [...values][0] : null);
}

function evaluatedThreshold(label) {
  const shared = new Set(predictedLabels.map(each => thresholdsInForce.get(each))).size === 1;
  return rankings.get(shared ? EVERY_LABEL : label).asEvaluated(thresholdsInForce.get(label));
}

// Every label is accounted for, since those left alone may not have been evaluated at the model's default.
export function commandFlags(moved) {
  const values = predictedLabels.map(label => [label, thresholdOf(label, moved)]);
  const others = new Set(values.filter(([label]) => !moved.has(label)).map(([, value]) => value));
  const overall = others.size === 1 ? [...others][0] : null;
  const named = values.filter(([, value]) => value !== overall).map(([label, value]) => quoted(`${label}=${value}`));
  return [...(overall === null ? [] : [overall]), ...named].map(value => `--threshold ${value}`).join(" ");
}

// For a POSIX shell.
const quoted = word => /^[\p{L}\p{N}_.=-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

// The thresholds in force, and how to ask for them on the command line.
//
// A scope is one label, or every label. `moved` maps a scope to the threshold that the user chose for it.
import {documents, givenThresholds, minThreshold} from "report/corpus.js";
import {decode} from "report/decoding.js";
import {Ranking, shortNumberBetween} from "report/ranking.js";

export const EVERY_LABEL = "";
// The labels that take a threshold. Gold may have others.
export const modelLabels = [...givenThresholds.keys()];
export const scopes = [EVERY_LABEL, ...modelLabels];
export const isUsable = threshold => threshold > 0 && threshold >= minThreshold && threshold < 1;

const spans = documents.flatMap(doc => doc.spans);
const goldCounts = new Map();
for (const {label} of spans.filter(span => span.gold)) {
  for (const scope of [EVERY_LABEL, label]) goldCounts.set(scope, (goldCounts.get(scope) ?? 0) + 1);
}
const shortened = new Map([...new Set(givenThresholds.values())].map(value => [value, shorten(value)]));

// A short number that keeps the same candidates as this threshold does.
function shorten(threshold) {
  let low = minThreshold;
  let high = 1;
  for (const {score} of spans.filter(span => span.candidate)) {
    if (score > threshold) high = Math.min(high, score);
    else low = Math.max(low, score);
  }
  return shortNumberBetween(low, high, isUsable(threshold) ? threshold : undefined);
}

// A map from each label to its threshold.
export function thresholdsFor(moved) {
  const inForce = label => moved.get(label) ?? moved.get(EVERY_LABEL) ?? shortened.get(givenThresholds.get(label));
  return new Map(modelLabels.map(label => [label, inForce(label)]));
}

// A scope's threshold; null if its labels differ.
export function thresholdOf(scope, moved) {
  const thresholds = thresholdsFor(moved);
  return scope === EVERY_LABEL ? moved.get(EVERY_LABEL) ?? onlyValue(thresholds.values()) : thresholds.get(scope);
}

// What each threshold for this scope gives, while the other labels have `thresholds`.
export function rankingOf(scope, thresholds) {
  const inScope = label => scope === EVERY_LABEL || label === scope;
  const lowered = new Map([...thresholds].map(([label, threshold]) => [label, inScope(label) ? minThreshold : threshold]));
  return new Ranking(decode(lowered).filter(span => inScope(span.label)), goldCounts.get(scope) ?? 0);
}

// The flags name every label, since those left alone may not have been evaluated at the model's default.
export function commandFlags(moved) {
  const thresholds = [...thresholdsFor(moved)];
  const overall = onlyValue(thresholds.filter(([label]) => !moved.has(label)).map(([, value]) => value));
  const named = thresholds.filter(([, value]) => value !== overall).map(([label, value]) => shellQuoted(`${label}=${value}`));
  return [...(overall === null ? [] : [overall]), ...named].map(value => `--threshold ${value}`).join(" ");
}

// The value that all these have; null if they differ, or there are none.
function onlyValue(values) {
  const distinct = [...new Set(values)];
  return distinct.length === 1 ? distinct[0] : null;
}

const shellQuoted = word => /^[\p{L}\p{N}_.=-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

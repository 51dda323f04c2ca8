// The page's whole state is its address, so a view can be shared, reloaded and gone back to.
//
//   view    which examples to list, by the names in `selection.js`
//   moved   a map from a scope to its threshold, written `threshold=0.6` or `threshold.PER=0.3`
//   scope   the label that the slider and the curve are for
//   target  the precision to find thresholds for, in percent
import {has, labels, languages} from "report/corpus.js";
import {KINDS} from "report/outcomes.js";
import {FACTS} from "report/selection.js";
import {EVERY_LABEL, isUsable, rankings} from "report/thresholds.js";

export const VIEW_KINDS = ["mistakes", ...KINDS.slice(1), "correct", ...(has.baseline ? ["fixed", "broke"] : []), "all"];
const VIEW_NAMES = ["kind", "search", "document", "side", "gold", "predicted", ...Object.keys(FACTS)];
const DEFAULTS = {kind: "mistakes", scope: EVERY_LABEL, target: 95};
// A control can show only these, so an address made for another report must not set more.
const CHOICES = {kind: VIEW_KINDS, label: labels, language: languages, side: ["gold", "predicted"]};

const thresholdName = scope => scope === EVERY_LABEL ? "threshold" : `threshold.${scope}`;

export function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const known = name => given.has(name) && (CHOICES[name]?.includes(given.get(name)) ?? true);
  const view = {kind: DEFAULTS.kind, ...Object.fromEntries(VIEW_NAMES.filter(known).map(name => [name, given.get(name)]))};
  const thresholds = [...rankings.keys()].map(scope => [scope, Number(given.get(thresholdName(scope)))]);
  const target = Number(given.get("target"));
  return {
    view,
    moved: new Map(has.scores ? thresholds.filter(([, value]) => isUsable(value)) : []),
    scope: rankings.has(given.get("scope")) ? given.get("scope") : DEFAULTS.scope,
    target: target >= 1 && target <= 100 ? target : DEFAULTS.target,
  };
}

export function addressOf({view, moved, scope, target}) {
  const thresholds = [...moved].map(([own, value]) => [thresholdName(own), value]);
  const entries = [...Object.entries({...view, scope, target}), ...thresholds];
  return `#${new URLSearchParams(entries.filter(([name, value]) => value !== undefined && value !== DEFAULTS[name]))}`;
}

// The state with one scope's threshold moved. Moving that of every label overrides each label's own.
export function withThreshold(state, scope, value) {
  return {...state, moved: new Map(scope === EVERY_LABEL ? [] : state.moved).set(scope, value)};
}

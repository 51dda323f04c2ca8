// The page's whole state is its address, so a view can be shared, reloaded and gone back to.
//
//   view             which examples to list, by the names in `selection.js`
//   moved            a map from a scope to its threshold, written `threshold=0.6` or `threshold.PER=0.3`
//   scope            the label that the slider, the curve and the chooser are for
//   measure, target  the precision or recall to find thresholds for, in percent
import {has, labels, languages} from "report/corpus.js";
import {KINDS} from "report/outcomes.js";
import {FACTS} from "report/selection.js";
import {EVERY_LABEL, isUsable, scopes} from "report/thresholds.js";

export const VIEW_KINDS = ["mistakes", ...KINDS.slice(1), "correct", ...(has.baseline ? ["fixed", "broke"] : []), "all"];
const VIEW_NAMES = ["kind", "search", "document", "side", "gold", "predicted", ...Object.keys(FACTS)];
// A control can show only these, so an address made for another report must not set more.
const CHOICES = {
  kind: VIEW_KINDS, label: labels, language: languages, side: ["gold", "predicted"], scope: scopes, measure: ["precision", "recall"],
};

const defaultsFor = search => ({kind: search ? "all" : "mistakes", scope: EVERY_LABEL, measure: "precision", target: 95});
const thresholdName = scope => scope === EVERY_LABEL ? "threshold" : `threshold.${scope}`;

export function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const defaults = defaultsFor(given.get("search"));
  const isValid = name => given.has(name) && (CHOICES[name]?.includes(given.get(name)) ?? true);
  const valueOf = name => isValid(name) ? given.get(name) : defaults[name];
  const thresholds = scopes.map(scope => [scope, Number(given.get(thresholdName(scope)))]);
  const target = Number(given.get("target"));
  return {
    view: Object.fromEntries(VIEW_NAMES.map(name => [name, valueOf(name)]).filter(([, value]) => value !== undefined)),
    moved: new Map(has.scores ? thresholds.filter(([, value]) => isUsable(value)) : []),
    scope: valueOf("scope"),
    measure: valueOf("measure"),
    target: target >= 1 && target <= 100 ? target : defaults.target,
  };
}

export function addressOf({view, moved, ...settings}) {
  const defaults = defaultsFor(view.search);
  const thresholds = [...moved].map(([scope, value]) => [thresholdName(scope), value]);
  const entries = [...Object.entries({...view, ...settings}), ...thresholds];
  return `#${new URLSearchParams(entries.filter(([name, value]) => value !== undefined && value !== defaults[name]))}`;
}

// The state with one scope's threshold moved. Moving that of every label overrides each label's own.
export function withThreshold(state, scope, value) {
  return {...state, moved: new Map(scope === EVERY_LABEL ? [] : state.moved).set(scope, value)};
}

// The thresholds that reach a wanted precision: one for every label together, and one for each.
import {withThreshold} from "report/address.js";
import {makeLink, withView} from "report/links.js";
import {table} from "report/tables.js";
import {EVERY_LABEL, rankings} from "report/thresholds.js";
import {element, isolated} from "shared/dom.js";
import {percent} from "shared/format.js";

export function offerTable(target) {
  const offers = [...rankings].map(([scope, ranking]) => [scope, ranking.thresholdFor(target / 100)]);
  const rows = offers.map(([scope, threshold]) => {
    const name = scope === EVERY_LABEL ? element("i", {}, "every label") : isolated(scope);
    if (threshold === null) return [name, "out of reach", "·", "·"];
    const {precision, recall} = rankings.get(scope).countsAt(threshold);
    const use = state => ({...withThreshold(state, scope, threshold), scope});
    const mistakes = (share, side) => {
      const view = withView({side, label: scope || undefined});
      return makeLink(element("a", {}, percent(share)), state => view(use(state)), {toExamples: true});
    };
    return [
      name,
      makeLink(element("a", {title: "Use this threshold"}, `${threshold}`), use),
      mistakes(precision, "predicted"),
      mistakes(recall, "gold"),
    ];
  });
  const own = offers.filter(([scope, threshold]) => scope !== EVERY_LABEL && threshold !== null);
  const useAll = makeLink(element("a", {}, "Use each label's own"), state => ({...state, moved: new Map(own)}));
  return [table(["", element("code", {}, "--threshold"), "Precision", "Recall"], rows), element("p", {className: "note", hidden: own.length < 2}, useAll)];
}

// The table of likely annotation errors.
import {firstSuspects, mentionOf, placeOf, suspects} from "report/corpus.js";
import {linkToExamples} from "report/links.js";
import {FACTS} from "report/selection.js";
import {labelledMention, longTable} from "report/tables.js";
import {element, isolated} from "shared/dom.js";

export function suspectTable() {
  const named = span => element("div", {}, labelledMention(mentionOf(span), span.label));
  const cells = ({predicted, gold}) => [
    predicted.score.toFixed(3),
    named(predicted),
    gold.length ? element("div", {}, ...gold.map(named)) : element("i", {}, "none"),
    linkToExamples(
      {kind: "all", document: predicted.source.number, span: FACTS.span(predicted)},
      isolated(placeOf(predicted.source, predicted)),
    ),
  ];
  return longTable(["Score", "Predicted", "Gold there", "Where"], suspects, cells, firstSuspects);
}

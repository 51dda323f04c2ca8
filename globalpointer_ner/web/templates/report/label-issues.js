// The table of likely annotation errors.
import {labelIssues, locationOf, mentionOf} from "report/corpus.js";
import {linkToExamples} from "report/links.js";
import {FACTS} from "report/selection.js";
import {labelledMention, longTable} from "report/tables.js";
import {element, isolated} from "shared/dom.js";

const FIRST_ROWS = 500;

export function labelIssueTable() {
  const named = span => element("div", {}, labelledMention(mentionOf(span), span.label));
  const cells = ({predicted, gold}) => [
    predicted.score.toFixed(3),
    named(predicted),
    gold.length ? element("div", {}, ...gold.map(named)) : element("i", {}, "none"),
    linkToExamples(
      {kind: "all", document: predicted.doc.number, span: FACTS.span(predicted)},
      isolated(locationOf(predicted.doc, predicted)),
    ),
  ];
  return longTable(["Score", "Predicted", "Gold there", "Where"], labelIssues, cells, FIRST_ROWS);
}

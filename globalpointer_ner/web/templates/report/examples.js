// The list of examples. It draws a page at a time, and of a long document only the passages that hold what was chosen.
import {BASELINE_ONLY} from "report/baseline.js";
import {documents, locationOf, mentionOf} from "report/corpus.js";
import {linkToExamples} from "report/links.js";
import {isAgainstBaseline, listsWholeTexts, searchOf, select, subjectOf} from "report/selection.js";
import {byId, element, isolated} from "shared/dom.js";
import {counted, number} from "shared/format.js";
import {showInPages} from "shared/paging.js";
import {cutPassages, rangesByPassage} from "shared/passages.js";
import {drawSpans} from "shared/spans.js";

const PAGE_SIZE = 40;

export function showExamples(view) {
  const selection = select(view);
  byId("chosen").textContent = counted(selection.reduce((sum, {chosen}) => sum + chosen.length, 0), "example");
  byId("count").textContent = `${number(selection.length)} of ${counted(documents.length, "document")}`;
  byId("elsewhere").replaceChildren(...filteredOutMatches(view, selection.length));
  showInPages(byId("documents"), byId("more"), articles(selection, view), PAGE_SIZE);
}

// A link to all documents with the words searched for, if the filters hide some.
function filteredOutMatches({search}, shown) {
  const everywhere = {kind: "all", search};
  const total = search ? select(everywhere).length : 0;
  return total > shown ? [linkToExamples(everywhere, `Without the filters, the search finds ${number(total)}.`)] : [];
}

function* articles(selection, view) {
  const search = searchOf(view);
  for (const {doc, chosen} of selection) {
    const passages = doc.passages ??= cutPassages(doc.text, doc.spans);
    const marks = rangesByPassage(passages, marksOf(doc, new Set(chosen), view));
    const matches = rangesByPassage(passages, search?.rangesIn(doc) ?? []);
    const isMatched = index => matches[index].length > 0;
    const isWanted = index => {
      if (listsWholeTexts(view)) return !search || isMatched(index);
      return !chosen.length || marks[index].some(mark => mark.chosen);
    };
    // The words may lie in another passage than the entities, and then both are shown.
    const indices = [...passages.keys()];
    const both = indices.filter(index => isWanted(index) && isMatched(index));
    for (const index of both.length ? both : indices.filter(index => isWanted(index) || isMatched(index))) {
      const text = drawSpans(doc.text, passages[index], marks[index], matches[index]);
      text.lang = doc.language;
      yield element("article", {tabIndex: -1}, heading(doc, index), text, details(marks[index], view));
    }
  }
}

function marksOf(doc, chosenOutcomes, view) {
  return doc.outcomes.flatMap(outcome => {
    const {kind, gold, predicted, baseline} = outcome;
    const chosen = chosenOutcomes.has(outcome);
    const mark = (span, look, role, score) => ({
      start: span.start, end: span.end, label: span.label, outcome, chosen,
      className: chosen ? `${look} chosen` : look,
      spoken: `${span.label}, ${role}`,
      title: `${span.label}, ${role}${scoreText(score)}, ${locationOf(doc, span)}`,
    });
    const marks = [];
    if (kind === "correct") marks.push(mark(gold, "correct", "correct", gold.score));
    if (kind !== "correct" && gold) marks.push(mark(gold, "unfound", "gold, not found", gold.score));
    if (kind !== "correct" && predicted) marks.push(mark(predicted, "wrong", `predicted, ${kind}`, predicted.score));
    if (chosen && isAgainstBaseline(view) && baseline && baseline !== gold) {
      marks.push(mark(baseline, "baseline", "baseline, wrong", baseline.baselineScore));
    }
    return marks;
  });
}

function heading(doc, index) {
  const made = element("p", {className: "note"}, isolated(locationOf(doc)));
  if (doc.passages.length > 1) {
    const whole = linkToExamples({kind: "all", document: doc.number}, "whole document");
    made.append(` · passage ${number(index + 1)} of ${number(doc.passages.length)} · `, whole);
  }
  return made;
}

// A line for each chosen outcome, since neither a keyboard nor a phone can hover over a span.
function details(marks, view) {
  const outcomes = new Set(marks.filter(mark => mark.chosen).map(mark => mark.outcome));
  return element("ul", {className: "note"}, ...[...outcomes].map(outcome => detail(outcome, isAgainstBaseline(view))));
}

function detail(outcome, withBaseline) {
  const {kind, gold, predicted, baseline} = outcome;
  const line = element("li", {}, element("strong", {}, kind === BASELINE_ONLY ? "no longer predicted" : kind));
  const add = (side, span, score) => line.append(` · ${side} `, isolated(span.label), " “", isolated(mentionOf(span)), `”${scoreText(score)}`);
  // Gold that was not found has a score too, if a lower threshold would find it.
  if (gold) add("gold", gold, gold.score);
  if (predicted && predicted !== gold) add("predicted", predicted, predicted.score);
  if (withBaseline && baseline) add("baseline", baseline, baseline.baselineScore);
  if (withBaseline && !baseline) line.append(" · baseline nothing");
  const subject = subjectOf(outcome);
  line.append(" · ", isolated(locationOf(subject.doc, subject)));
  return line;
}

const scoreText = score => score === null ? "" : ` (score ${score.toFixed(3)})`;

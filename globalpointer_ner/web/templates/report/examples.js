// The list of examples. It draws a page at a time, and of a long document only the passages that hold what was chosen.
import {documents, mentionOf, placeOf} from "report/corpus.js";
import {linkToExamples} from "report/links.js";
import {searchPattern, select} from "report/selection.js";
import {byId, element, isolated} from "shared/dom.js";
import {counted, number} from "shared/format.js";
import {cutPassages, spread} from "shared/passages.js";
import {drawSpans} from "shared/spans.js";

const PAGE = 40;

export function showExamples(view) {
  const selection = select(view), articles = drawAll(selection, view);
  const entities = selection.reduce((sum, {chosen}) => sum + chosen.length, 0);
  byId("chosen").textContent = counted(entities, "example");
  byId("count").textContent = `${number(selection.length)} of ${counted(documents.length, "document")}`;

  let next = articles.next();
  const showPage = () => {
    const first = next.value;
    for (let count = 0; count < PAGE && !next.done; count++, next = articles.next()) byId("documents").append(next.value);
    byId("more").hidden = next.done;
    return first;
  };
  byId("documents").replaceChildren();
  byId("more").onclick = () => showPage().focus();
  showPage();
}

function* drawAll(selection, view) {
  const search = searchPattern(view);
  for (const {source, chosen, open} of selection) {
    const passages = source.passages ??= cutPassages(source.text, source.spans);
    const marks = spread(passages, marksOf(source, new Set(chosen)));
    const matches = spread(passages, [...(search ? source.text.matchAll(search) : [])].map(rangeOf));
    const wanted = index => {
      if (open) return !search || matches[index].length > 0;
      return !chosen.length || marks[index].some(mark => mark.chosen);
    };
    // The words may lie in another passage than the entities, and then both are shown.
    const together = passages.some((_, index) => wanted(index) && matches[index].length);
    for (const [index, passage] of passages.entries()) {
      const matched = matches[index].length > 0;
      if (together ? !(wanted(index) && matched) : !(wanted(index) || matched)) continue;
      const text = drawSpans(source.text, passage, marks[index], matches[index]);
      text.lang = source.language;
      yield element("article", {tabIndex: -1}, heading(source, index), text, details(source, marks[index]));
    }
  }
}

const rangeOf = match => ({start: match.index, end: match.index + match[0].length});

function marksOf(source, chosenOutcomes) {
  return source.outcomes.flatMap(outcome => {
    const {kind, gold, predicted} = outcome, chosen = chosenOutcomes.has(outcome);
    const mark = (span, look) => ({
      start: span.start, end: span.end, label: span.label, outcome, chosen,
      className: chosen ? `${look} chosen` : look, title: `${kind}: ${span.label}${scoreOf(span)}, ${placeOf(source, span)}`,
    });
    if (kind === "correct") return [mark(predicted, "correct")];
    if (kind === "gone") return chosen ? [mark(predicted, "gone")] : [];
    return [gold && mark(gold, "unfound"), predicted && mark(predicted, "wrong")].filter(Boolean);
  });
}

function heading(source, index) {
  const made = element("p", {className: "note"}, isolated(placeOf(source)));
  if (source.passages.length > 1) {
    const whole = linkToExamples({kind: "all", document: source.number}, "whole document");
    made.append(` · passage ${number(index + 1)} of ${number(source.passages.length)} · `, whole);
  }
  return made;
}

// A line for each chosen outcome, since neither a keyboard nor a phone can hover over a span.
function details(source, marks) {
  const outcomes = new Set(marks.filter(mark => mark.chosen).map(mark => mark.outcome));
  return element("ul", {className: "note"}, ...[...outcomes].map(({kind, gold, predicted}) => {
    const words = (side, span) => [` · ${side} `, isolated(span.label), " “", isolated(mentionOf(span)), `”${scoreOf(span)}`];
    const line = element("li", {}, element("strong", {}, kind));
    if (gold) line.append(...words("gold", gold));
    if (predicted && predicted !== gold) line.append(...words(kind === "gone" ? "baseline" : "predicted", predicted));
    line.append(" · ", isolated(placeOf(source, gold ?? predicted)));
    return line;
  }));
}

// Gold that was not found has a score too, if a lower threshold would find it.
const scoreOf = span => span.score === null ? "" : ` (score ${span.score.toFixed(3)})`;

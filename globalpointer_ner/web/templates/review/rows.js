// Read and draw the review's rows: what to do, where, and the text around it.
import {element, isolated} from "shared/dom.js";
import {number} from "shared/format.js";
import {unitOffsets} from "shared/offsets.js";
import {passageAround} from "shared/passages.js";
import {drawSpans} from "shared/spans.js";

const VERBS = {add: "Add", remove: "Remove", change: "Change"};

// A list of {rank, action, doc, gold, suggested, location, score}, with offsets in UTF-16 units.
export function readRows(data) {
  const documents = data.documents.map(({text, language, spans}) => {
    const unit = unitOffsets(text);
    const readSpan = ([start, end, label]) => ({start: unit(start), end: unit(end), label});
    return {text, language, spans: spans.map(readSpan), readSpan};
  });
  return data.rows.map(({document: index, gold, suggested, location, score}, position) => {
    const doc = documents[index];
    return {
      rank: position + 1, action: actionOf(gold, suggested), doc, location, score,
      gold: gold && doc.readSpan(gold),
      suggested: suggested && doc.readSpan(suggested),
    };
  });
}

function actionOf(gold, suggested) {
  if (!gold) return "add";
  return suggested ? "change" : "remove";
}

export function drawRow(row) {
  const {doc, gold, suggested} = row;
  const chosen = [
    gold && mark(gold, "questioned chosen", "in question"),
    suggested && mark(suggested, "suggested chosen", "suggested"),
  ].filter(Boolean);
  const passage = passageAround(doc.text, chosen);
  const isGold = span => span.start === gold?.start && span.end === gold.end && span.label === gold.label;
  const others = doc.spans.filter(span => span.start < passage.end && passage.start < span.end && !isGold(span));
  const text = drawSpans(doc.text, passage, [...chosen, ...others.map(span => mark(span, "other", "labelled"))]);
  text.lang = doc.language;

  const note = element("p", {className: "note"}, isolated(row.location), ` · score ${row.score.toFixed(2)}`);
  if (passage.end - passage.start < doc.text.length) note.append(" · part of a longer text");
  return element("article", {tabIndex: -1}, advice(row), note, text);
}

const mark = (span, className, role) => ({...span, className, title: `${span.label}, ${role}`, spoken: `${span.label}, ${role}`});

function advice({rank, action, doc, gold, suggested}) {
  const describe = span => ["“", isolated(doc.text.slice(span.start, span.end)), "” ", isolated(span.label)];
  const heading = element("h2", {}, `${number(rank)}. `, element("strong", {}, VERBS[action]), " ", ...describe(gold ?? suggested));
  if (action === "change") heading.append(" to ", ...describe(suggested));
  return heading;
}

// The documents and spans that `report.py` wrote into the page.
import {readData} from "shared/dom.js";
import {unitOffsets} from "shared/offsets.js";

const FLAGS = {gold: 1, predicted: 2, baseline: 4, candidate: 8, unjudged: 16, seen: 32};
const data = readData();

// `minThreshold` is the lowest threshold that the page can answer for.
export const {labels, lengths, minThreshold, decoding, has} = data;
// For each label that can be predicted, the threshold at which it was evaluated.
export const givenThresholds = new Map(data.thresholds);
export const documents = readDocuments(data.documents);
export const languages = [...new Set(documents.map(doc => doc.language))];
export const labelIssues = data.labelIssues.map(readLabelIssue);

export const mentionOf = span => span.doc.text.slice(span.start, span.end);

// The `file:line` of a document, or of one of its spans. A number stands for a line of the document's file.
export function locationOf(doc, {location} = doc) {
  return typeof location === "number" ? `${doc.file}:${location}` : location || `document ${doc.number}`;
}

function readDocuments(rows) {
  let file = "";
  return rows.map(([text, location, language, spans], index) => {
    if (typeof location === "string") file = location.slice(0, location.lastIndexOf(":"));
    const doc = {number: index + 1, text, file, location, language, spans: null, outcomes: null};
    doc.spans = readSpans(doc, spans);
    return doc;
  });
}

// A document's spans in reading order. Each comes once, whether it is gold, a candidate, the baseline's or all three.
function readSpans(doc, rows) {
  const unit = unitOffsets(doc.text);
  return rows.map(([start, end, label, flags, score, baselineScore, length, location]) => ({
    doc, start: unit(start), end: unit(end), label: labels[label], score, baselineScore, location,
    // The offsets as gpner counts them, in code points.
    pointStart: start, pointEnd: end,
    lengthName: lengths[length],
    training: flags & FLAGS.seen ? "seen" : "unseen",
    gold: Boolean(flags & FLAGS.gold),
    keptAsEvaluated: Boolean(flags & FLAGS.predicted),
    baseline: Boolean(flags & FLAGS.baseline),
    candidate: Boolean(flags & FLAGS.candidate),
    judged: !(flags & FLAGS.unjudged),
    // These two follow the threshold.
    kept: false,
    nesting: "outer",
  }));
}

function readLabelIssue([index, predicted, ...gold]) {
  const {spans} = documents[index];
  return {predicted: spans[predicted], gold: gold.map(position => spans[position])};
}

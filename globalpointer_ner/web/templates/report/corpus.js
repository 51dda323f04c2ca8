// The documents and spans that `report.py` wrote into the page.
import {readData} from "shared/dom.js";
import {unitOffsets} from "shared/offsets.js";

const GOLD = 1, PREDICTED = 2, BASELINE = 4, CANDIDATE = 8;
const data = readData();

// `floor` is the lowest threshold that the page can answer for.
export const {labels, lengths, floor, has, firstSuspects} = data;
export const thresholdsInForce = new Map(data.thresholds);
export const documents = readDocuments(data.documents);
export const languages = [...new Set(documents.map(source => source.language))];
export const suspects = data.suspects.map(readSuspect);

export const mentionOf = span => span.source.text.slice(span.start, span.end);

// Where a document is, or one of its spans. A number is a line of the document's file.
export function placeOf(source, {place} = source) {
  return typeof place === "number" ? `${source.file}:${place}` : place || `document ${source.number}`;
}

function readDocuments(rows) {
  let file = "";
  return rows.map(([text, place, language, spans], index) => {
    if (typeof place === "string") file = place.slice(0, place.lastIndexOf(":"));
    const source = {number: index + 1, text, file, place, language, spans: null, outcomes: null, passages: null};
    source.spans = readSpans(source, spans);
    return source;
  });
}

// They come in reading order, each once, whether it is gold, a candidate, the baseline's or all three.
function readSpans(source, rows) {
  const unit = unitOffsets(source.text);
  return rows.map(([start, end, label, bits, score, length, seen, place]) => ({
    source, start: unit(start), end: unit(end), label: labels[label], score, place,
    length: lengths[length], training: seen ? "seen" : "unseen",
    gold: Boolean(bits & GOLD), evaluated: Boolean(bits & PREDICTED),
    baseline: Boolean(bits & BASELINE), candidate: Boolean(bits & CANDIDATE),
    kept: false, nesting: "outer",  // These two follow the threshold.
  }));
}

function readSuspect([index, predicted, ...gold]) {
  const {spans} = documents[index];
  return {predicted: spans[predicted], gold: gold.map(position => spans[position])};
}

// Draw one prediction of the server's.
import {unitOffsets} from "shared/offsets.js";
import {cutPassages, rangesByPassage} from "shared/passages.js";
import {drawSpans} from "shared/spans.js";

// Steps of the golden angle keep neighbouring hues far apart, however many labels there are.
const colourOf = number => `hsl(${(215 + 137.5 * number) % 360} 75% 34%)`;

export function drawResult(text, entities, labels) {
  const unit = unitOffsets(text);
  const spans = entities.map(({start, end, label, score}) => ({
    start: unit(start), end: unit(end), label, colour: colourOf(labels.indexOf(label)), title: `${label}, score ${score}`,
  }));
  const passages = cutPassages(text, spans);
  return rangesByPassage(passages, spans).map((own, index) => drawSpans(text, passages[index], own));
}

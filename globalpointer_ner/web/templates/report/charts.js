// The curve of precision against recall, and the calibration chart.
import {withThreshold} from "report/address.js";
import {minThreshold} from "report/corpus.js";
import {Counts} from "report/counts.js";
import {makeLink, withView} from "report/links.js";
import {EVERY_LABEL, isUsable, rankingOf, thresholdsFor} from "report/thresholds.js";
import {element} from "shared/dom.js";
import {counted, percent} from "shared/format.js";

const WIDTH = 240;
const HEIGHT = 160;
const HUNDREDTHS = Array.from({length: 99}, (_, index) => (index + 1) / 100);
// Thresholds to write on the curve, most wanted first. One for which there is no room is left out.
const MARKED = [0.5, 0.9, 0.1, 0.99, 0.7, 0.3, 0.95, 0.05, 0.8, 0.2, 0.6, 0.4, 0.98, 0.02];
const CHARACTER_WIDTH = 7;
const TEXT_HEIGHT = 17;
const RING_RADIUS = 6;

export function curveChart({total, slices}, {scope, moved}) {
  const ranking = rankingOf(scope, thresholdsFor(moved));
  const pointAt = threshold => ({threshold, counts: ranking.countsAt(threshold)});
  const pointsAt = thresholds => thresholds.filter(isUsable).map(pointAt).filter(({counts}) => counts.predicted);
  const now = scope === EVERY_LABEL ? total : slices.label.get(scope) ?? new Counts();
  const curve = pointsAt([minThreshold, ...HUNDREDTHS]).map(({counts}) => counts);
  const lowest = name => Math.min(0.9, Math.floor(10 * Math.min(now[name], ...curve.map(counts => counts[name]))) / 10);
  const plot = new Plot("recall", "precision", lowest("recall"), lowest("precision"));
  const place = counts => plot.place(counts.recall, counts.precision);

  plot.add("polyline", {class: "curve", points: curve.map(place).join(" ")});
  const [ringX, ringY] = place(now);
  const ring = squareAround(ringX, ringY, RING_RADIUS + 1);
  const taken = [];
  for (const {threshold, counts} of pointsAt(MARKED)) {
    const [x, y] = place(counts);
    const dot = squareAround(x, y, 6);
    const box = textBoxes(x, y, `${threshold}`).find(each => ![ring, ...taken].some(other => intersect(each, other)));
    if (!box || taken.some(other => intersect(dot, other))) continue;
    taken.push(dot, box);
    const link = plot.add("a", {},
      shape("title", {}, `Threshold ${threshold}: precision ${percent(counts.precision)}, recall ${percent(counts.recall)}`),
      shape("circle", {cx: x, cy: y, r: 3}),
      shape("text", {x: (box.left + box.right) / 2, y: box.bottom - 4.5, "text-anchor": "middle"}, `${threshold}`));
    makeLink(link, state => withThreshold(state, scope, threshold));
  }
  plot.add("circle", {class: "now", cx: ringX, cy: ringY, r: RING_RADIUS});
  return [plot.svg, element("p", {className: "note"}, "Marks are thresholds; the ring is in use.")];
}

// Where a point's text may stand within the frame: below and left of it, or above and right, as the curve falls between.
function textBoxes(x, y, text) {
  const width = CHARACTER_WIDTH * text.length + 4;
  const gap = RING_RADIUS + 1;
  const corners = [[x - gap - width, y], [x + gap, y - TEXT_HEIGHT], [x - gap - width, y - TEXT_HEIGHT], [x, y + gap]];
  return corners
    .map(([left, top]) => ({left, top, right: left + width, bottom: top + TEXT_HEIGHT}))
    .filter(box => box.left >= 0 && box.top >= 0 && box.right <= WIDTH && box.bottom <= HEIGHT);
}

const squareAround = (x, y, radius) => ({left: x - radius, top: y - radius, right: x + radius, bottom: y + radius});
const intersect = (one, other) => one.left < other.right && other.left < one.right && one.top < other.bottom && other.top < one.bottom;

export function calibrationChart({bins, total}) {
  const plot = new Plot("mean score", "precision", 0, 0);
  plot.add("path", {class: "frame", d: `M0 ${HEIGHT}L${WIDTH} 0`});
  let error = 0;
  for (const {counts, scores, name} of bins.filter(bin => bin.counts.predicted)) {
    const mean = scores / counts.predicted;
    const fraction = counts.predicted / total.predicted;
    const [cx, cy] = plot.place(mean, counts.precision);
    const link = plot.add("a", {},
      shape("title", {}, `${counted(counts.predicted, "entity", "entities")} scored ${name}`),
      shape("circle", {cx, cy, r: 3 + 5 * Math.sqrt(fraction)}));
    makeLink(link, withView({kind: "all", side: "predicted", score: name}), {toExamples: true});
    error += fraction * Math.abs(mean - counts.precision);
  }
  return [plot.svg, element("p", {className: "note"}, `Expected calibration error ${error.toFixed(3)}`)];
}

// Axes that run from `left` and `bottom` up to 1.
class Plot {
  constructor(across, up, left, bottom) {
    Object.assign(this, {left, bottom});
    this.svg = shape("svg", {viewBox: "-42 -10 294 208", role: "group", "aria-label": `${up} against ${across}`});
    this.add("path", {class: "frame", d: `M0 0H${WIDTH}V${HEIGHT}H0ZM${WIDTH / 2} 0V${HEIGHT}M0 ${HEIGHT / 2}H${WIDTH}`});
    const tick = (lowest, part) => `${Number((lowest + part * (1 - lowest)).toFixed(2))}`;
    for (const part of [0, 0.5, 1]) {
      this.add("text", {x: WIDTH * part, y: HEIGHT + 15, "text-anchor": "middle"}, tick(left, part));
      this.add("text", {x: -5, y: HEIGHT * (1 - part) + 4, "text-anchor": "end"}, tick(bottom, part));
    }
    this.add("text", {x: WIDTH / 2, y: HEIGHT + 32, "text-anchor": "middle"}, across);
    this.add("text", {transform: `translate(-32 ${HEIGHT / 2}) rotate(-90)`, "text-anchor": "middle"}, up);
  }

  place(x, y) {
    return [WIDTH * (x - this.left) / (1 - this.left), HEIGHT * (1 - y) / (1 - this.bottom)];
  }

  add(...description) {
    return this.svg.appendChild(shape(...description));
  }
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

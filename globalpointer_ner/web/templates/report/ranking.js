// The scores that each threshold gives on a list of predictions. A prediction is kept if its score is above it.
import {minThreshold} from "report/corpus.js";
import {Counts} from "report/counts.js";

export class Ranking {
  // `predictions` come best first, and `gold` counts the spans that they should find.
  constructor(predictions, gold) {
    this.gold = gold;
    this.scores = predictions.map(span => span.score).filter(score => score > minThreshold);
    // For each number of predictions from the top, how many of them are correct.
    this.correct = [0];
    for (const span of predictions) this.correct.push(this.correct.at(-1) + span.gold);
  }

  countsAt(threshold) {
    return this.#countsOfBest(countAbove(this.scores, threshold));
  }

  // The threshold with the most recall at this precision or better; null if there is none.
  thresholdForPrecision(precision) {
    return this.#thresholdKeeping(this.#cuts().findLast(count => this.#countsOfBest(count).precision >= precision));
  }

  // The threshold with the most precision at this recall or better, or else with the most recall; null if that is 0.
  thresholdForRecall(recall) {
    const cuts = this.#cuts();
    const reaching = cuts.filter(count => this.#countsOfBest(count).recall >= recall);
    const precisionOf = count => this.#countsOfBest(count).precision;
    if (!reaching.length) return this.#thresholdKeeping(cuts.at(-1));
    return this.#thresholdKeeping(reaching.reduce((best, count) => precisionOf(count) >= precisionOf(best) ? count : best));
  }

  #countsOfBest(count) {
    return new Counts(this.gold, count, this.correct[count]);
  }

  // The numbers of predictions that are worth keeping: each ends a run of equal scores that has a correct one.
  #cuts() {
    const cuts = [];
    for (let count = 1; count <= this.scores.length; count++) {
      const endsRun = this.scores[count] !== this.scores[count - 1];
      if (endsRun && this.correct[count] > this.correct[cuts.at(-1) ?? 0]) cuts.push(count);
    }
    return cuts;
  }

  #thresholdKeeping(count) {
    return count ? shortNumberBetween(this.scores[count] ?? minThreshold, this.scores[count - 1]) : null;
  }
}

// A number with few digits, near `wanted`. It equals neither bound, where the command's rounding could fall either way.
export function shortNumberBetween(low, high, wanted = (low + high) / 2) {
  for (let digits = 2; digits < 17; digits++) {
    const rounded = Number(wanted.toFixed(digits));
    if (low < rounded && rounded < high) return rounded;
  }
  return wanted;
}

function countAbove(falling, threshold) {
  let low = 0;
  let high = falling.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (falling[middle] > threshold) low = middle + 1;
    else high = middle;
  }
  return low;
}

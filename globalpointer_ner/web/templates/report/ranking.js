// What each threshold would give on some spans. A candidate is kept if its score is above the threshold.
import {floor} from "report/corpus.js";
import {Counts} from "report/counts.js";

export class Ranking {
  constructor(spans) {
    const scores = [], correct = [];
    this.gold = 0;
    this.lowestEvaluated = 1;
    for (const {gold, candidate, evaluated, score} of spans) {
      if (gold) this.gold++;
      if (!candidate) continue;
      scores.push(score);
      if (gold) correct.push(score);
      if (evaluated) this.lowestEvaluated = Math.min(this.lowestEvaluated, score);
    }
    // Both rise. A typed array sorts several times as fast as the spans would.
    this.scores = new Float64Array(scores).sort();
    this.correct = new Float64Array(correct).sort();
  }

  countsAt(threshold) {
    return new Counts(this.gold, countAbove(this.scores, threshold), countAbove(this.correct, threshold));
  }

  // The threshold with the most recall at this precision or better, and then the most precision; or null.
  thresholdFor(precision) {
    let dropped = 0;
    for (const [index, lowest] of this.correct.entries()) {
      if (lowest <= floor || lowest === this.correct[index - 1]) continue;
      while (this.scores[dropped] < lowest) dropped++;
      if ((this.correct.length - index) / (this.scores.length - dropped) >= precision) return this.justBelow(lowest);
    }
    return null;
  }

  // A short number that keeps just what was evaluated.
  asEvaluated(inForce) {
    return this.justBelow(this.lowestEvaluated, inForce);
  }

  // A threshold that keeps this score and none lower. It has few digits, is near `wanted`, and is off the scores
  // themselves, where the command line's arithmetic could fall either way.
  justBelow(score, wanted) {
    const next = this.scores.findLast(other => other < score) ?? floor;
    wanted ??= (next + score) / 2;
    for (let digits = 2; digits < 17; digits++) {
      const rounded = Number(wanted.toFixed(digits));
      if (next < rounded && rounded < score) return rounded;
    }
    return wanted;
  }
}

function countAbove(rising, threshold) {
  let low = 0, high = rising.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (rising[middle] > threshold) high = middle;
    else low = middle + 1;
  }
  return rising.length - low;
}

// Precision, recall and F1 from counts, as in `evaluation/scores.py`.

export class Counts {
  constructor(gold = 0, predicted = 0, correct = 0) {
    Object.assign(this, {gold, predicted, correct});
  }

  add(span) {
    if (span.gold) this.gold++;
    if (span.kept) this.predicted++;
    if (span.gold && span.kept) this.correct++;
  }

  get precision() { return this.predicted ? this.correct / this.predicted : 0; }
  get recall() { return this.gold ? this.correct / this.gold : 0; }
  get f1() { return this.correct ? 2 * this.correct / (this.gold + this.predicted) : 0; }
}

# Only data and minutes, for 1,000 sentences of CoNLL-2003.
data:
  train: {path: "dataset:conll2003:train", sample: 1000}
  dev: {path: "dataset:conll2003:dev", sample: 300}
  test: dataset:conll2003:test
training:
  minutes: 5

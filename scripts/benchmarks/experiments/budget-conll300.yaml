# Only data, for 300 sentences of CoNLL-2003.
data:
  train: {path: "dataset:conll2003:train", sample: 300}
  dev: {path: "dataset:conll2003:dev", sample: 300}
  test: dataset:conll2003:test

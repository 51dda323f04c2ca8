# Only data, for 400 sentences of Dutch.
data:
  train: {path: "dataset:conll2002-nl:train", sample: 400}
  dev: {path: "dataset:conll2002-nl:dev", sample: 300}
  test: dataset:conll2002-nl:test

# For scripts/benchmarks/training.py: 1,000 sentences of CoNLL-2003, with the encoder and batches of a short time budget.
data:
  train: {path: "dataset:conll2003:train", sample: 1000}
  dev: {path: "dataset:conll2003:dev", sample: 300}
  test: dataset:conll2003:test
model: {encoder: intfloat/e5-small-v2, layers: 3}
training: {batch_tokens: 256}

# scripts/benchmarks/redacting.py makes the data.
data:
  train: [runs/multileg/pl.train.jsonl, runs/multileg/sv.train.jsonl]
  dev: [runs/multileg/pl.dev-lines.jsonl, runs/multileg/sv.dev-lines.jsonl]
model: {encoder: distilbert/distilbert-base-multilingual-cased, layers: 3}
training: {max_steps: 600, eval_steps: end, threads: 1}

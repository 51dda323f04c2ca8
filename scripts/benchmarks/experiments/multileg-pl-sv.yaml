# Only data and minutes. scripts/benchmarks/redacting.py makes the data.
data:
  train: [runs/multileg/pl.train.jsonl, runs/multileg/sv.train.jsonl]
  dev: [runs/multileg/pl.dev-lines.jsonl, runs/multileg/sv.dev-lines.jsonl]
training: {minutes: 20, threads: 1}

# Only data and minutes. scripts/benchmarks/redacting.py makes the data.
data: {train: runs/multileg/en.train.jsonl, dev: runs/multileg/en.dev-lines.jsonl}
training: {minutes: 20, threads: 1}

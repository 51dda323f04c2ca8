# scripts/benchmarks/redacting.py makes the data.
data: {train: runs/multileg/en.train.jsonl, dev: runs/multileg/en.dev-lines.jsonl}
model: {encoder: intfloat/e5-small-v2}
training: {max_steps: 800, eval_steps: end, threads: 1}

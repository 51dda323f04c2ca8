# A second XLM-R learns from the teacher's labels of Spanish, Dutch and German news, and from no gold.
# docs/results.md has the commands that make these files. Only English dev labels choose anything.
output_dir: runs/crosslingual-student
data:
  train:
    - {path: runs/crosslingual-data/es.jsonl, weak: true, language: es}
    - {path: runs/crosslingual-data/nl.jsonl, weak: true, language: nl}
    - {path: runs/crosslingual-data/de.jsonl, weak: true, language: de}
  dev: {path: "dataset:conll2003:dev", sample: 300}
model:
  encoder: FacebookAI/xlm-roberta-base
training:
  epochs: 1
  batch_tokens: 384
  freeze_embeddings: true
  eval_steps: end

# English news with labels, and speeches in English and German without. Run scripts/prepare_europarl.py first.
data:
  language: en
  train: {path: "dataset:conll2003:train", sample: 3000}
  dev: {path: "dataset:conll2003:dev", sample: 200}
  test: {path: runs/europarl-data/de.test.jsonl, language: de}
  unlabeled: {en: runs/europarl-data/en.raw.jsonl, de: runs/europarl-data/de.raw.jsonl}
  agreement: {en: runs/europarl-data/en.test.jsonl, de: runs/europarl-data/de.test.jsonl}
model:
  encoder: distilbert/distilbert-base-multilingual-cased
training:
  max_steps: 200
  batch_tokens: 256
  freeze_embeddings: true
  eval_steps: end

# Requests to an assistant, with labels in English only. Run scripts/prepare_xsid.py first.
# The validation sets of the other languages serve as unlabelled text; their labels are never read.
data:
  language: en
  train: {path: runs/xsid-data/en.train.jsonl, sample: 1500}
  dev: {path: runs/xsid-data/en.valid.jsonl, sample: 150}
  test:
    - {path: runs/xsid-data/de.test.jsonl, language: de, sample: 300}
    - {path: runs/xsid-data/it.test.jsonl, language: it, sample: 300}
    - {path: runs/xsid-data/tr.test.jsonl, language: tr, sample: 300}
  unlabeled:
    de: runs/xsid-data/de.valid.jsonl
    it: runs/xsid-data/it.valid.jsonl
    tr: runs/xsid-data/tr.valid.jsonl
  agreement:
    en: {path: runs/xsid-data/en.test.jsonl, sample: 200}
    de: {path: runs/xsid-data/de.test.jsonl, sample: 200}
    it: {path: runs/xsid-data/it.test.jsonl, sample: 200}
    tr: {path: runs/xsid-data/tr.test.jsonl, sample: 200}
model:
  encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  layers: 6
training:
  epochs: 3
  learning_rate: 2.5e-4
  batch_tokens: 256
  join: 0
  recase: 0
  relayout: 0
  freeze_embeddings: true
  eval_steps: end

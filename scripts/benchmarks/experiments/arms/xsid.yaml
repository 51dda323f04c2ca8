# Arms for xsid.yaml. Its validation sets also translate each other.
plain: {}
"plain, twice as long": {training.epochs: 6}
adversary: {adversary: {}}
"adversary, rate 0.02": {adversary.rate: 0.02}
"adversary, rate 2": {adversary.rate: 2}
translations and self-training:
  translation_consistency: {}
  self_training: {}
  data.parallel:
    - en: runs/xsid-data/en.valid.jsonl
      de: runs/xsid-data/de.valid.jsonl
      it: runs/xsid-data/it.valid.jsonl
      tr: runs/xsid-data/tr.valid.jsonl

# Arms for europarl.yaml.
plain: {}
adversary: {adversary: {}}
translations:
  translation_consistency: {}
  data.parallel: [{en: runs/europarl-data/en.raw.jsonl, de: runs/europarl-data/de.raw.jsonl}]

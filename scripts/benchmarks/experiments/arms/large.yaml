# Arms for few-dutch.yaml. Each takes about the same time.
plain: {training.max_steps: 750}
R-Drop: {rdrop: {}}
learned: {rdrop.weight: learned}
mBERT: {model.encoder: google-bert/bert-base-multilingual-cased, training.batch_tokens: 512}

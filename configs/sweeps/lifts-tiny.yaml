# Arms for configs/lifts-tiny.yaml.
plain: {}
layer decay 0.7: {training.layer_decay: 0.7, training.learning_rate: 7e-4}
rate 1e-3: {training.learning_rate: 1e-3}
head size 32: {model.head_size: 32}
head size 128: {model.head_size: 128}
R-Drop 0.3: {rdrop.weight: 0.3}
threshold 0: {model.threshold: 0}

# Arms for configs/lifts.yaml.
one rate: {training.layer_decay: 1}
one rate, 3e-4: {training.learning_rate: 3e-4}
head size 128: {training.layer_decay: 1, model.head_size: 128}
rates by layer: {}

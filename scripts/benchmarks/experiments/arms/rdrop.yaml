# Arms for crossner.yaml. A dearer step means fewer of them, for about the same time.
plain: {}
R-Drop: {rdrop.weight: learned, training.max_steps: 370}

# Arms for few-restaurant.yaml. A dearer step means fewer of them, for about the same time.
plain: {}
R-Drop: {rdrop: {}, training.max_steps: 600}
learned: {rdrop.weight: learned, training.max_steps: 600}
softmax: {rdrop: {weight: 0.1, divergence: softmax}, training.max_steps: 600}
VAT with dropout: {vat.dropout: true, training.max_steps: 400}
VAT without: {vat.dropout: false, training.max_steps: 400}

# Arms for few-restaurant.yaml. A dearer step means fewer of them, for about the same time.
plain: {}
VAT: {vat: {}, training.max_steps: 500}

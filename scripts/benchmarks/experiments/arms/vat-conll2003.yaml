# Arms for few-conll2003.yaml. A dearer step means fewer of them, for about the same time.
plain: {}
VAT: {vat: {}, training.max_steps: 200}

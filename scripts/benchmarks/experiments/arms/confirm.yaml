# Arms for few-conll2003.yaml and few-resume.yaml. A dearer step means fewer of them, for about the same time.
plain: {}
R-Drop: {rdrop.weight: learned, training.max_steps: 300}
VAT: {vat: {}, training.max_steps: 200}

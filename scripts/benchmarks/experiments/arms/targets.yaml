# Arms for student.yaml. The raw text is what `gpner distill` chose for runs/student.
labels alone: {training.batch_tokens: 640}
swaps alone: {distillation: {teacher: runs/teacher, swaps: 2500}}
scores: {distillation: {teacher: runs/teacher, swaps: 0}, data.unlabeled: runs/student/given-1.jsonl}
tags: {distillation: {teacher: runs/teacher, swaps: 0, targets: tags}, data.unlabeled: runs/student/given-1.jsonl}

"""The limit: this machine's rate at multiplying large matrices, in the precision that the others train in."""

import torch
from clock import JOB, Budget, finish

SIZE = 2048

first, second, product = torch.randn(3, SIZE, SIZE, dtype=torch.bfloat16 if JOB["precision"] == "bf16" else None)
budget = Budget()
while not budget.spent:
    torch.mm(first, second, out=product)
    budget.count_step(1)
finish(seconds=budget.seconds, flop=2 * SIZE**3 * budget.tokens)

"""The limit: this machine's rate at multiplying large fp32 matrices."""

import torch
from clock import Budget, finish

SIZE = 2048

first, second, product = torch.randn(3, SIZE, SIZE)
budget = Budget()
while not budget.spent:
    torch.mm(first, second, out=product)
    budget.count_step(1)
finish(seconds=budget.seconds, flop=2 * SIZE**3 * budget.tokens)

"""`python -m globalpointer_ner`, which is also how `torchrun -m` starts it."""

from globalpointer_ner.cli.app import main

main()

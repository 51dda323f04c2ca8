#!/usr/bin/env bash
# Install, then run the linter, the type checker, the import contract and the tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
extras="[dev,gliner,llm,onnx,serve,spacy,tensorboard]"
source scripts/setup.sh

ruff check .
ruff format --check .
mypy
lint-imports
pytest --numprocesses 2 -ra "$@"

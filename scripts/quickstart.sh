#!/usr/bin/env bash
# Install, train on the embedded sample, score the model and tag a text file.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

run() {
    printf '\n$ %s\n' "$*" >&2
    "$@"
}

run gpner train --config configs/sample.yaml --set output_dir=runs/quickstart --overwrite
run gpner evaluate --model runs/quickstart/model --data dataset:sample:test --report runs/quickstart/report.html
echo "The sample is small and model-labelled: this score is a demonstration, not a benchmark." >&2
run gpner predict --model runs/quickstart/model docs/example.txt
printf '\nNext: source .venv/bin/activate && gpner init YOUR_DATA\n' >&2

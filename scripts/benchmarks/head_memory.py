"""The memory of our head and loss in training, against bert4torch's dense ones.

python scripts/benchmarks/head_memory.py --peers PYTHON
"""

import argparse
import sys

from turns import Contender, print_table, race

SIZES = {"batch": 4, "tokens": 512, "labels": 50, "span": 32, "hidden": 384}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", default=sys.executable, help="The python of an environment made from peers.txt.")
    for name, default in SIZES.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    job = vars(parser.parse_args())
    ours, dense = Contender("head", job | {"dense": False}), Contender("head", job | {"dense": True}, job["peers"])
    results = race({"gpner": ours, "dense": dense}, threads=1)
    most = results["dense"]["megabytes"]
    rows = [
        [name, f"{result['megabytes']:.0f}", f"1/{most / result['megabytes']:.1f}", f"{result['seconds']:.2f}"]
        for name, result in results.items()
    ]
    print_table(["", "MB", "Of dense", "Seconds"], rows)


if __name__ == "__main__":
    main()

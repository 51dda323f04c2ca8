"""The server's CPU time for a request of one line, with a toy model, so that most of it is the server's own.

python scripts/benchmarks/serving_cost.py [CHECKOUT]...

Several checkouts of gpner take turns, so that a busy machine slows them alike.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import psutil
from measuring import GPNER

ROOT = Path(__file__).parents[2]
MODEL = ROOT / "tests/stored/v1/export"
BODY = json.dumps({"texts": ["Mira Voss works at Bank of Oslo ."]})
CLIENTS = 32
REQUESTS_EACH = 25
ROUNDS = 5


@contextmanager
def serving(checkout: str) -> Iterator[tuple[psutil.Process, int]]:
    """The server's process and port."""
    command = [*GPNER, "serve", f"--model={MODEL}", "--port=0", "--threads=1"]
    environment = os.environ | {"PYTHONPATH": checkout}
    with subprocess.Popen(command, cwd=checkout, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = next(int(match[1]) for line in server.stderr or () if (match := re.search(r":(\d+)/", line)))
            yield psutil.Process(server.pid), port
        finally:
            server.terminate()


def ask(port: int) -> None:
    """One client, which waits for each reply before it sends again."""
    connection = HTTPConnection("127.0.0.1", port)
    for _ in range(REQUESTS_EACH):
        connection.request("POST", "/predict", BODY.encode())
        assert json.load(connection.getresponse())["predictions"][0]["entities"]


def cpu_per_request(server: psutil.Process, port: int) -> float:
    before = sum(server.cpu_times()[:2])
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(ask, [port] * CLIENTS))
    return (sum(server.cpu_times()[:2]) - before) / (CLIENTS * REQUESTS_EACH)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", nargs="*", default=[str(ROOT)])
    checkouts = parser.parse_args().checkouts
    with ExitStack() as stack:
        servers = {checkout: stack.enter_context(serving(checkout)) for checkout in checkouts}
        costs: dict[str, list[float]] = {checkout: [] for checkout in checkouts}
        for _ in range(ROUNDS):
            for checkout, (server, port) in servers.items():
                costs[checkout].append(1e6 * cpu_per_request(server, port))
    for checkout, own in costs.items():
        print(f"{checkout}: {statistics.median(own):.0f} µs of CPU a request ({min(own):.0f} to {max(own):.0f})")


if __name__ == "__main__":
    main()

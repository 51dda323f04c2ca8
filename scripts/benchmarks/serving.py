"""The server's throughput against `Recognizer.predict`, a line's wait behind large requests, and the time to stop.

python scripts/benchmarks/serving.py --model DIR
"""

import argparse
import json
import random
import re
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from itertools import cycle, islice

from measuring import GPNER

from globalpointer_ner import Recognizer
from globalpointer_ner.config import Source
from globalpointer_ner.errors import Findings
from globalpointer_ner.io.sources import read_labelled
from globalpointer_ner.server.batcher import SLICE_SECONDS

CLIENTS, ROUNDS = 32, 3
LARGE_REQUESTS, LARGE_CHARACTERS, LINES = 8, 900_000, 40


def ask(port: int, requests: list[list[str]]) -> dict[str, list[tuple[int, int, str]]]:
    """One client, which waits for each reply before it sends again."""
    connection, answers = HTTPConnection("127.0.0.1", port), {}
    for texts in requests:
        connection.request("POST", "/predict", json.dumps({"texts": texts}).encode())
        records = json.load(connection.getresponse())["predictions"]
        if [record["text"] for record in records] != texts:
            sys.exit("A reply does not match its request.")
        answers |= {r["text"]: [(e["start"], e["end"], e["label"]) for e in r["entities"]] for r in records}
    return answers


def throughput(port: int, recognizer: Recognizer, texts: list[str]) -> None:
    seconds, different = {0: 0.0, 1: 0.0, 8: 0.0}, 0
    with ThreadPoolExecutor(CLIENTS) as pool:
        for size in [*seconds] * ROUNDS:
            started = time.perf_counter()
            if size == 0:
                found = recognizer.predict(texts)
                expected = {text: [entity.key for entity in own] for text, own in zip(texts, found, strict=True)}
            else:
                requests = [texts[start : start + size] for start in range(0, len(texts), size)]
                replies = pool.map(ask, [port] * CLIENTS, [requests[client::CLIENTS] for client in range(CLIENTS)])
                answers = {text: spans for reply in replies for text, spans in reply.items()}
                different += sum(answers[text] != expected[text] for text in texts)
            seconds[size] += time.perf_counter() - started
    print(f"predict: {ROUNDS * len(texts) / seconds[0]:.0f} texts/s. None lost; {different} tagged otherwise.")
    for size in (1, 8):
        print(f"serve, {size} a request: {seconds[0] / seconds[size]:.0%} of predict's throughput")


def slice_seconds(recognizer: Recognizer, large: list[str]) -> float:
    """A slice ends at the model's first pause after `SLICE_SECONDS`, so its real length is measured."""
    lengths, started = [], time.perf_counter()
    for _ in recognizer.steps(large):
        if (length := time.perf_counter() - started) >= SLICE_SECONDS:
            lengths.append(length)
            started = time.perf_counter()
        if len(lengths) == 20:
            break
    return statistics.median(lengths or [SLICE_SECONDS])


def send_large(port: int, large: list[str]) -> list[HTTPConnection]:
    connections = [HTTPConnection("127.0.0.1", port) for _ in range(LARGE_REQUESTS)]
    body = json.dumps({"texts": large}, ensure_ascii=False).encode()
    for connection in connections:
        connection.request("POST", "/predict", body)
    return connections


def waiting(port: int) -> int:
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("GET", "/health")
    return int(json.load(connection.getresponse())["waiting"])


def line_waits(port: int, lines: list[str]) -> list[float]:
    """Each line goes after a random pause, so that it may meet any part of a slice."""
    waits, chance = [], random.Random(0)
    for line in lines:
        time.sleep(chance.uniform(0, 2 * SLICE_SECONDS))
        started = time.perf_counter()
        ask(port, [[line]])
        waits.append(time.perf_counter() - started)
    return waits


def fairness(port: int, recognizer: Recognizer, name: str, large: list[str], lines: list[str]) -> None:
    length = slice_seconds(recognizer, large)
    connections = send_large(port, large)
    waits = line_waits(port, lines)
    if not waiting(port):
        print(f"{name}: the large requests ended before the lines did, so some lines met an idle server.")
    for connection in connections:
        connection.close()
    median, worst, after = statistics.median(waits), max(waits), statistics.median(line_waits(port, lines[:9]))
    print(
        f"behind {LARGE_REQUESTS} requests of {name}: a slice takes {length * 1000:.0f} ms, and a line "
        f"{median / length:.1f} slices (median) to {worst / length:.1f} (worst of {len(waits)}); "
        f"once those clients have left, {after / length:.1f}, with {waiting(port)} waiting"
    )


def stopping(port: int, server: subprocess.Popen[str], large: list[str]) -> None:
    connections = send_large(port, large)
    time.sleep(1)
    started = time.perf_counter()
    server.terminate()
    statuses = [connection.getresponse().status for connection in connections]
    server.wait()
    print(
        f"SIGTERM: stopped in {time.perf_counter() - started:.1f} s; {statuses.count(503)} of {len(statuses)} got 503"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--data", default="dataset:conll2003:dev")
    parser.add_argument("--texts", type=int, default=1024)
    arguments = parser.parse_args()
    texts = [each.text for each in read_labelled([Source(path=arguments.data, sample=arguments.texts)], Findings())]
    book = " ".join(islice(cycle(texts), LARGE_CHARACTERS // 4))[:LARGE_CHARACTERS]
    pages = [book[start : start + 1000] for start in range(0, len(book), 1000)]
    recognizer = Recognizer.load(arguments.model)
    # The limit is raised so that text of several bytes a character fits too.
    command = [*GPNER, "serve", "--model", arguments.model, "--port=0", f"--max-bytes={5 * LARGE_CHARACTERS}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = next(int(match[1]) for line in server.stderr or () if (match := re.search(r":(\d+)/", line)))
            ask(port, [texts[:50]])
            recognizer.predict(texts[:50])
            throughput(port, recognizer, texts)
            fairness(port, recognizer, f"{len(pages)} texts of 1,000 characters", pages, texts[:LINES])
            fairness(port, recognizer, f"one text of {len(book):,} characters", [book], texts[:LINES])
            stopping(port, server, [book])
        finally:
            server.terminate()


if __name__ == "__main__":
    main()

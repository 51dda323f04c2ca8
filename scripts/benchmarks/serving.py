"""The server's throughput under 32 concurrent clients, against `Recognizer.predict` on the same texts.

python scripts/benchmarks/serving.py --model DIR
"""

import argparse
import http.client
import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from measuring import GPNER

from globalpointer_ner import Recognizer
from globalpointer_ner.config import Source
from globalpointer_ner.data.corpus import read_labelled
from globalpointer_ner.errors import Findings

CLIENTS, ROUNDS = 32, 3


def ask(port: int, requests: list[list[str]]) -> dict[str, list[tuple[int, int, str]]]:
    """One client, which waits for each reply before it sends again."""
    connection, answers = http.client.HTTPConnection("127.0.0.1", port), {}
    for texts in requests:
        connection.request("POST", "/predict", json.dumps({"texts": texts}).encode())
        records = json.load(connection.getresponse())["predictions"]
        if [record["text"] for record in records] != texts:
            sys.exit("A reply does not match its request.")
        answers |= {r["text"]: [(e["start"], e["end"], e["label"]) for e in r["entities"]] for r in records}
    return answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--data", default="dataset:conll2003:dev")
    parser.add_argument("--texts", type=int, default=1024)
    arguments = parser.parse_args()
    texts = [each.text for each in read_labelled([Source(path=arguments.data, sample=arguments.texts)], Findings())]
    recognizer = Recognizer.load(arguments.model)
    command = [*GPNER, "serve", "--model", arguments.model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server, ThreadPoolExecutor(CLIENTS) as pool:
        try:
            port = next(int(match[1]) for line in server.stderr or () if (match := re.search(r":(\d+)/", line)))
            ask(port, [texts[:50]])
            recognizer.predict(texts[:50])
            seconds, different = {0: 0.0, 1: 0.0, 8: 0.0}, 0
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
        finally:
            server.terminate()
    print(f"predict: {ROUNDS * len(texts) / seconds[0]:.0f} texts/s. None lost; {different} tagged otherwise.")
    for size in (1, 8):
        print(f"serve, {size} a request: {seconds[0] / seconds[size]:.0%} of predict's throughput")


if __name__ == "__main__":
    main()

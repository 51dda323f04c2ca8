import json
import re
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPConnection

import pytest

from globalpointer_ner import Recognizer, load_tagger
from globalpointer_ner.server import Limits, create_app

from support.corpus import ROOT, toy_documents
from support.running import COMMAND, gpner
from support.serving import Echo, app_server, client, wait_until
from support.taggers import tagger_file

EXPORT = ROOT / "tests/stored/v1/export"
LONG_TEXT = " ".join(each.text for each in toy_documents(3000))


def send(address, texts, withheld=0):
    """A request whose reply is not yet read, less its last `withheld` bytes."""
    connection, body = HTTPConnection(address.removeprefix("http://"), timeout=60), json.dumps({"texts": texts})
    connection.request("POST", "/predict", body[: len(body) - withheld], {"Content-Length": str(len(body))})
    return connection


def keys(reply):
    return [[(e["start"], e["end"], e["label"]) for e in each["entities"]] for each in reply.json()["predictions"]]


def expected_keys(recognizer, texts, **options):
    return [[entity.key for entity in own] for own in recognizer.predict(texts, **options)]


@pytest.mark.parametrize("folder", ["model", "exported"])
def test_each_of_many_concurrent_clients_gets_its_own_answer(request, folder):
    recognizer = Recognizer.load(request.getfixturevalue(folder))
    requests = [[f"{each.text} {seed}" for each in toy_documents(seed % 4, seed)] for seed in range(128)]
    expected = [[[entity.key for entity in own] for own in recognizer.predict(texts)] for texts in requests]
    with app_server(create_app(recognizer)) as address, client(address) as http, ThreadPoolExecutor(32) as pool:
        replies = list(
            pool.map(lambda texts: http.post("/predict", json={"texts": texts}).json()["predictions"], requests)
        )
    assert [[record["text"] for record in reply] for reply in replies] == requests
    assert [
        [[(e["start"], e["end"], e["label"]) for e in r["entities"]] for r in reply] for reply in replies
    ] == expected


def test_waiting_requests_share_a_batch_a_full_queue_gets_503_and_one_failure_spoils_no_other():
    echo = Echo()
    echo.going.clear()
    with (
        app_server(create_app(echo, Limits(max_queue=2))) as address,
        client(address) as http,
        ThreadPoolExecutor() as pool,
    ):
        sent = []
        for waiting, text in enumerate(["first", "fail", "third"]):
            sent.append(pool.submit(http.post, "/predict", json={"texts": [text]}))
            while not sent[-1].done() and (not echo.batches or http.get("/health").json()["waiting"] < waiting):
                time.sleep(0.01)
        refused = http.post("/predict", json={"texts": ["fourth"]})
        echo.going.set()
        assert [reply.result().status_code for reply in sent] == [200, 500, 200]
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
    assert echo.batches[:2] == [["first"], ["fail", "third"]]


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"{", 400, "not valid JSON"),
        (b"[" * 1500, 400, "not valid JSON"),
        (b'{"texts": "Ann"}', 422, "texts"),
        (b'{"texts": [1]}', 422, "texts.0"),
        (b'{"texts": ["a"], "threshold": 0}', 422, "threshold"),
        (b'{"texts": ["a"], "threshold": 50}', 422, "between 0 and 1"),
        (b'{"texts": ["a"], "threshold": NaN}', 422, "threshold"),
        (b'{"texts": ["a"], "threshold": "0.5"}', 422, "threshold"),
        (b'{"texts": ["a"], "threshold": {"THING": 2}}', 422, "THING': Input should be less than 1"),
        (b'{"texts": ["a", "b", "c"]}', 413, "over 2 texts"),
        ([b" " * 1500] * 2, 413, "over 2,000 bytes"),
        (b'{"texts": ["\\ud83c"]}', 200, "ud83c"),
    ],
    ids=range(12),
)
def test_a_bad_request_gets_a_clear_reply(body, status, words):
    with app_server(create_app(Echo(), Limits(max_bytes=2000, max_texts=2))) as address, client(address) as http:
        reply = http.post("/predict", content=body)
    assert reply.status_code == status and words in reply.text


def test_the_api_describes_itself():
    with app_server(create_app(Echo())) as address, client(address) as http:
        described = http.get("/openapi.json").json()["paths"]["/predict"]["post"]
    assert {"200", "413", "503"} <= set(described["responses"]) and "texts" in str(described["requestBody"])


def test_a_port_in_use_is_one_message(exported):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        gpner("serve", "--model", exported, "--port", taken.getsockname()[1]).refused("127.0.0.1", "--port")


def test_requests_that_arrive_together_each_have_their_own_threshold():
    recognizer, texts = Recognizer.load(EXPORT), [f"{each.text} Ann of Oslo Bank" for each in toy_documents(3)]
    with app_server(create_app(recognizer)) as address, client(address) as http, ThreadPoolExecutor(12) as pool:
        defaults = http.get("/health").json()["thresholds"]
        thresholds = [1e-9, None, defaults, 1 - 1e-12, {"PER": 1e-9, "*": 1 - 1e-12}] * 3
        replies = pool.map(lambda each: http.post("/predict", json={"texts": texts, "threshold": each}), thresholds)
        found = list(map(keys, replies))
    assert found == [expected_keys(recognizer, texts, threshold=each) for each in thresholds]
    assert found[0] != found[1] == found[2] != found[3]
    assert {label for own in found[4] for *_, label in own} == {"PER"}


@pytest.mark.parametrize(("label", "words"), [("per", "PER"), ("\ud83c", "no such label")], ids=range(2))
def test_a_threshold_for_a_label_that_the_model_lacks_is_refused(label, words):
    with app_server(create_app(Recognizer.load(EXPORT))) as address, client(address) as http:
        reply = http.post("/predict", content=json.dumps({"texts": ["Ann"], "threshold": {label: 0.5}}))
    assert reply.status_code == 422 and words in reply.json()["detail"]


@pytest.mark.parametrize("threshold", [1e-9, {"THING": 1e-9, "*": 0.5}])
def test_a_threshold_near_zero_is_refused_for_a_long_request(threshold):
    with app_server(create_app(Echo())) as address, client(address) as http:
        reply = http.post("/predict", json={"texts": ["a" * 10_001], "threshold": threshold})
    assert reply.status_code == 413 and "10,000 characters" in reply.text


def test_a_line_is_answered_in_the_middle_of_one_long_text_which_is_tagged_as_if_alone(monkeypatch):
    recognizer, batches = Recognizer.load(EXPORT), []
    expected, scores = expected_keys(recognizer, [LONG_TEXT]), recognizer.backend.scores

    def slow_until_answered(batch):
        batches.append(batch)
        time.sleep(0 if answers else 0.2)
        return scores(batch)

    answers = []
    monkeypatch.setattr(recognizer.backend, "scores", slow_until_answered)
    with app_server(create_app(recognizer)) as address, client(address) as http, ThreadPoolExecutor() as pool:
        long = pool.submit(http.post, "/predict", json={"texts": [LONG_TEXT]})
        wait_until(lambda: batches)
        answers.append(http.post("/predict", json={"texts": ["we met Ann today ."]}))
        batches_before = len(batches)
        assert keys(long.result()) == expected and expected[0]
    assert batches_before < len(batches) / 2 and keys(answers[0]) == [[(7, 10, "PER")]]


def test_a_subclass_with_its_own_predict_is_not_bypassed():
    class PeopleOnly(Recognizer):
        def predict(self, texts, **options):
            return [[each for each in own if each.label == "PER"] for own in super().predict(texts, **options)]

    with app_server(create_app(PeopleOnly.load(EXPORT))) as address, client(address) as http:
        (found,) = keys(http.post("/predict", json={"texts": [LONG_TEXT[:5000]]}))
    assert {label for *_, label in found} == {"PER"}


def test_a_tagger_file_is_served_on_every_route(tmp_path):
    rules = tagger_file(tmp_path, f"- words: {{City: [Oslo]}}\n- gpner: {EXPORT}")
    text = "Ann left Oslo ."
    with app_server(create_app(load_tagger(rules))) as address, client(address) as http:
        assert keys(http.post("/predict", json={"texts": [text]})) == [[(0, 3, "PER"), (9, 13, "City")]]
        assert keys(http.post("/predict", json={"texts": [text], "threshold": 1 - 1e-12})) == [[(9, 13, "City")]]
        assert http.post("/predict", json={"texts": [text], "threshold": {"Town": 0.5}}).status_code == 422
        health = http.get("/health").json()
        (task,) = http.post("/label-studio/predict", json={"tasks": [{"data": {"text": text}}]}).json()["results"]
    assert set(health["labels"]) - set(health["thresholds"]) == {"City"}
    assert [region["value"]["labels"] for region in task["result"]] == [["PER"], ["City"]]


def test_a_text_that_the_tagger_failed_on_never_passes_for_one_without_entities():
    class Failing(Echo):
        def entities(self, text):
            return None if text == "hard" else []

    with app_server(create_app(Failing())) as address, client(address) as http:
        predictions = http.post("/predict", json={"texts": ["hard", "easy"]}).json()["predictions"]
        assert [each["entities"] for each in predictions] == [None, []]
        assert http.post("/label-studio/predict", json={"tasks": [{"data": {"text": "hard"}}]}).status_code == 500


def test_a_client_that_leaves_frees_its_place_and_its_work_is_dropped():
    echo = Echo()
    echo.going.clear()
    with app_server(create_app(echo)) as address, client(address) as http:
        begun = send(address, ["page " * 800] * 50)
        wait_until(lambda: echo.batches)
        waiting = send(address, ["never"])
        wait_until(lambda: http.get("/health").json()["waiting"] == 1)
        begun.close()
        waiting.close()
        wait_until(lambda: http.get("/health").json()["waiting"] == 0)
        time.sleep(0.1)  # The slice under way is now over.
        echo.going.set()
        for text in ("next", "last"):
            assert http.post("/predict", json={"texts": [text]}).status_code == 200
    assert echo.batches[1:] == [["next"], ["last"]]


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGTERM, -signal.SIGTERM), (signal.SIGINT, 130)])
def test_a_signal_stops_the_command_with_503_for_all_that_waits(stop, status):
    command = [*COMMAND, "serve", "--model", EXPORT, "--port=0", "--threads=1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server, ExitStack() as stack:
        stack.callback(server.kill)
        address = re.search(r"http://127\.0\.0\.1:\d+", server.stderr.readline())[0]
        http = stack.enter_context(client(address))
        unfinished = send(address, ["still on its way"], withheld=5)
        connections = [send(address, [(LONG_TEXT * 10)[: 900_000 + number]]) for number in range(40)]
        wait_until(lambda: http.get("/health").json()["waiting"] >= 30)
        server.send_signal(stop)
        replies = [connection.getresponse() for connection in [unfinished, *connections]]
        refusals = [reply for reply in replies if b"The server is stopping" in reply.read()]
        assert server.wait(60) == status and "Traceback" not in server.stderr.read()
    assert len(refusals) > 20 and replies[0] in refusals
    assert all(reply.status == (503 if reply in refusals else 200) for reply in replies)


@pytest.mark.parametrize(
    ("route", "words"),
    [("/predict", '"THING"'), ("/label-studio/setup", "model_version"), ("/label-studio/predict", '"THING"')],
)
def test_the_examples_in_the_docs_work_behind_a_proxy_with_a_path_and_without_the_internet(page, route, words):
    outside = []

    def proxy(request):
        if request.request.url.startswith(f"{address}/ner/"):
            request.fulfill(response=request.fetch(url=request.request.url.replace("/ner/", "/", 1)))
        else:
            outside.append(request.request.url)
            request.abort()

    with app_server(create_app(Echo())) as address:
        page.route("**/*", proxy)
        page.goto(f"{address}/ner/docs")
        page.locator(f'[data-path="{route}"]').click()
        page.get_by_role("button", name="Try it out").click()
        page.get_by_role("button", name="Execute").click()
        page.locator(".live-responses-table").get_by_text(words).wait_for()
    assert outside == []

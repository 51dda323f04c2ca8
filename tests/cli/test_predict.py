import json
import os
import subprocess
import sys

import pytest

from globalpointer_ner import Recognizer, tag_documents
from globalpointer_ner.cli.highlight import highlight
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.io.formats.registry import WRITERS

from support.corpus import mentions, read, write_jsonl
from support.running import COMMAND, gpner
from support.taggers import tagger_file

TEXT = "we met Ann today .\r\n\r\nKai works at Bank of Oslo .\nall is well ."


@pytest.fixture
def text(tmp_path):
    (tmp_path / "in.txt").write_bytes(TEXT.encode())
    return tmp_path / "in.txt"


@pytest.mark.parametrize(
    ("unit", "texts"), [("line", TEXT.splitlines()), ("paragraph", TEXT.split("\r\n\r\n")), ("file", [TEXT])]
)
def test_one_record_for_each_unit_with_exact_offsets(model, text, unit, texts):
    records = gpner("predict", "--model", model, text, "--unit", unit).records()
    found = [(record["text"][e["start"] : e["end"]], e["text"]) for record in records for e in record["entities"]]
    assert [record["text"] for record in records] == texts
    assert found == [(name, name) for name in ("Ann", "Kai", "Bank of Oslo", "Oslo")]


@pytest.mark.parametrize(
    ("unit", "texts"), [("line", TEXT.splitlines()), ("paragraph", TEXT.split("\r\n\r\n")), ("file", [TEXT])]
)
def test_plain_text_is_cut_as_the_model_needs(exported, text, tmp_path, monkeypatch, unit, texts):
    monkeypatch.setattr(Recognizer, "smallest_unit", unit)
    taggers = tagger_file(tmp_path, f"- words: {{City: [Oslo]}}\n- gpner: {exported}")
    for model in (exported, taggers):
        assert [record["text"] for record in gpner("predict", "--model", model, text).records()] == texts
    assert [document.text for document in tag_documents(exported, text)] == texts
    assert len(gpner("predict", "--model", exported, text, "--unit=line").records()) == 4


def test_a_record_keeps_its_other_fields(model, tmp_path):
    given = {
        "id": 7,
        "text": "we met Ann today . \ud83c\u2028",
        "language": "en",
        "meta": {"a": [1]},
        "entities": "stale",
    }
    result = gpner("predict", "--model", model, write_jsonl(tmp_path / "a.jsonl", [given]))
    (record,) = result.records()
    assert record | {"entities": "stale"} == given and record["entities"][0]["label"] == "PER"
    assert len(result.out.encode().decode().splitlines()) == 1


@pytest.mark.parametrize("form", WRITERS)
def test_predictions_in_any_format_read_back_as_training_data(model, text, tmp_path, form):
    assert gpner("predict", "--model", model, text, "--to", form, "--output", tmp_path / "out").status == 0
    expected = [[("Ann", "PER")], [], [("Kai", "PER"), ("Bank of Oslo", "ORG"), ("Oslo", "LOC")], []]
    options = {"tags_field": "predictions"} if form == "labelstudio" else {}
    assert list(map(mentions, read(tmp_path / "out", **options))) == expected


def test_each_record_of_a_folder_says_where_it_came_from(exported, tmp_path):
    write_jsonl(tmp_path / "a.jsonl", [{"text": "Ann"}])
    write_jsonl(tmp_path / "b.jsonl", [{"text": "Kai"}, {"id": 1, "text": "Kai"}])
    records = gpner("predict", "--model", exported, tmp_path).records()
    assert [record["id"] for record in records] == [f"{tmp_path}/a.jsonl:1", f"{tmp_path}/b.jsonl:1", 1]
    assert records[2]["source_location"] == f"{tmp_path}/b.jsonl:2"


def test_a_failure_leaves_the_earlier_output_whole(model, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "Ann"}\n' * 4500 + "{broken\n")
    (tmp_path / "out").write_text("earlier")
    gpner("predict", "--model", model, tmp_path / "a.jsonl", "--output", tmp_path / "out").refused("a.jsonl:4501")
    assert (tmp_path / "out").read_text() == "earlier" and len(list(tmp_path.iterdir())) == 2


def test_an_output_that_would_destroy_something_is_refused(model, text, tmp_path):
    gpner("predict", "--model", model, tmp_path, "--output", text).refused("also an input")
    gpner("predict", "--model", model, text, "--to", "brat", "--output", tmp_path).refused("new or empty")
    gpner("predict", "--model", model, text, "--to", "jsonll").refused("Did you mean `jsonl`")
    assert text.read_bytes() == TEXT.encode()


def test_a_pipe_is_answered_before_it_ends_and_closing_it_is_quiet(exported):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "predict", "--model", exported, "-"], **pipes) as process:
        process.stdin.write(b"Ann\n" * 9000)
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["text"] == "Ann"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_highlighted_text(exported, text):
    ours, theirs = os.openpty()
    subprocess.run([*COMMAND, "predict", "--model", exported, text], stdout=theirs, env=os.environ | {"TERM": "dumb"})
    assert b"[Kai PER] works at [Bank of [Oslo LOC] ORG] ." in os.read(ours, 9999)


def test_highlighting_shows_markup_and_control_codes_as_text():
    document = Document("[red]\x1b[2J Ann", (Span(10, 13, "[b]"),))
    assert highlight(document, ["[b]"]).plain == "[red]\ufffd[2J [Ann [b]]"

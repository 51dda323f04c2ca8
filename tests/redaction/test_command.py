import bz2
import json
import os

import pytest

from globalpointer_ner import GpnerError, Recognizer, redact
from globalpointer_ner.taggers.protocol import Tagger

from support.running import gpner


@pytest.fixture
def letters(tmp_path):
    folder = tmp_path / "letters"
    (folder / "old").mkdir(parents=True)
    (folder / "a.txt").write_text("Mira Voss left Oslo.")
    (folder / "old" / "README.md").write_text("By Tomas Berg")
    return folder


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_a_folder_is_copied_with_its_paths_and_no_name_is_shown(tmp_path, people, letters):
    result = gpner("redact", "--model", people, letters, "--output", tmp_path / "out", "--label", "PER")

    assert contents(tmp_path / "out") == {"a.txt": "[PER 1] left Oslo.", "old/README.md": "By [PER 1]"}
    assert result == (0, f"Wrote 2 files to {tmp_path / 'out'}. Replaced: 2 PER.\n", "")


def test_a_trained_model_hides_names_in_text_and_in_short_cells_but_leaves_codes(tmp_path, model):
    (tmp_path / "a.csv").write_text("id,text,by\nx-17,we met Mira Voss today .,Tomas Berg\n")

    [copy] = redact(Recognizer.load(model), tmp_path / "a.csv", tmp_path / "out", labels=["PER"]).files

    assert copy.read_text() == "id,text,by\nx-17,we met [PER 1] today .,[PER 2]\n"


def test_no_input_is_ever_written_over(tmp_path, people, letters):
    before = contents(letters)
    (tmp_path / "link").symlink_to(letters)
    for name, link in (("soft", os.symlink), ("hard", os.link)):
        (tmp_path / name).mkdir()
        link(letters / "a.txt", tmp_path / name / "a.txt")

    for output in (letters, tmp_path / "link", tmp_path / "soft", tmp_path / "hard"):
        gpner("redact", "--model", people, letters, "--output", output).refused("also an input")
    for table in (letters / "a.txt", people):
        gpner("redact", "--model", people, letters, "--output", tmp_path / "out", "--table", table).refused("input")
    assert contents(letters) == before


def test_an_output_inside_the_input_is_written_once_and_is_then_an_input(people, letters):
    arguments = ("redact", "--model", people, letters, "--output", letters / "out")

    assert gpner(*arguments).status == 0
    assert set(contents(letters / "out")) == {"a.txt", "old/README.md"}
    gpner(*arguments).refused("also an input")


def test_two_inputs_with_one_name_are_refused(tmp_path, people, letters):
    (letters / "old" / "A.txt").write_text("other")

    result = gpner(
        "redact", "--model", people, letters / "a.txt", letters / "old" / "A.txt", "--output", tmp_path / "out"
    )

    result.refused("same name")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("z.jsonl", b'{"text": "a"}\n{"text": "Mira Voss\n', "z.jsonl:2: invalid JSON"),
        ("z.jsonl", b"Mira Voss\n", "z.jsonl:1: invalid JSON"),
        ("z.json", b'[{"text": "Mira Voss"}', "never closed"),
        ("z.csv", b'text\n"Mira Voss\n', "z.csv:2: invalid CSV"),
        ("z.txt", b"Mira Voss \xe5 Voss", "--encoding"),
        ("z.txt", "Mira Voss".encode("utf-16-le"), "binary"),
        ("z.txt", bz2.compress(b"Mira Voss"), "binary"),
        ("z.txt", b"{\\rtf1 Mira Voss}", "RTF"),
        ("z.tsv", b"Mira\tB-PER\nVoss\tI-PER\nleft\tO\n", "gpner convert"),
        ("z.txt.gz", b"\x1f\x8bMira Voss", "cannot be read"),
        ("z.docx", b"PK\x03\x04Mira Voss", "cannot be redacted"),
        ("z.parquet", b"Mira Voss", "Parquet"),
    ],
)
def test_a_file_that_cannot_be_read_is_an_error_that_quotes_nothing(tmp_path, people, letters, name, content, words):
    (letters / name).write_bytes(content)

    result = gpner("redact", "--model", people, letters, "--output", tmp_path / "out")

    result.refused(name, words)
    assert "Voss" not in result.out + result.err
    assert not (tmp_path / "out").exists()


def test_if_the_tagger_fails_on_a_text_nothing_is_written_or_replaced(tmp_path, letters):
    class Failing(Tagger):
        labels = ("PER",)

        def tag(self, documents, *, threshold=None):
            return (None if "Berg" in document.text else [] for document in documents)

    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "a.txt").write_text("earlier")

    with pytest.raises(GpnerError, match=r"README\.md: the tagger failed"):
        redact(Failing(), letters, tmp_path / "out", table=tmp_path / "table.jsonl")
    assert contents(tmp_path / "out") == {"a.txt": "earlier"}
    assert not list(tmp_path.glob("*table*"))


def test_the_table_is_for_its_owner_alone_and_never_among_the_copies(tmp_path, people, letters):
    table = tmp_path / "table.jsonl"
    table.touch(0o644)
    arguments = ("redact", "--model", people, letters / "a.txt", "--output", tmp_path / "out", "--table")

    assert gpner(*arguments, table).status == 0

    assert table.stat().st_mode & 0o777 == 0o600
    assert [json.loads(line) for line in table.read_text().splitlines()] == [
        {"location": str(letters / "a.txt"), "label": "PER", "text": "Mira Voss", "replacement": "[PER 1]"},
        {"location": str(letters / "a.txt"), "label": "LOC", "text": "Oslo", "replacement": "[LOC 1]"},
    ]
    gpner(*arguments, tmp_path / "out" / "table.jsonl").refused("outside")


def test_a_name_in_a_file_name_is_counted_but_not_shown(tmp_path, people, letters):
    (letters / "a.txt").rename(letters / "cv_voss.txt")

    result = gpner("redact", "--model", people, letters, "--output", tmp_path / "out")

    assert "file names of 1 of the copies" in result.err
    assert "voss" not in result.out + result.err


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--label", "per"], "`PER`"),
        (["--style", "pseudonym"], "--key-file"),
        (["--style", "masks"], "`mask`"),
        (["--recall", "1"], "fraction"),
        (["--recall", "0.9"], "--data"),
        (["--recall", "0.9", "--threshold", "0.1"], "either"),
        (["--option", "sample=1"], "no option"),
        (["--format", "conll"], "cannot be redacted"),
    ],
)
def test_bad_arguments_are_refused(tmp_path, people, letters, flags, words):
    gpner("redact", "--model", people, letters, "--output", tmp_path / "out", *flags).refused(words)


def test_a_key_file_gives_the_pseudonyms_of_its_key(tmp_path, people, letters):
    (tmp_path / "key").write_text("0123456789abcdef\n")

    gpner(
        "redact",
        "--model",
        people,
        letters,
        "--output",
        tmp_path / "a",
        "--style",
        "pseudonym",
        "--key-file",
        tmp_path / "key",
    )
    redact(people, letters, tmp_path / "b", style="pseudonym", key="0123456789abcdef")

    assert contents(tmp_path / "a") == contents(tmp_path / "b") != {}


def test_records_are_written_before_the_last_is_tagged(tmp_path):
    sizes = []

    class Watching(Tagger):
        labels = ("PER",)

        def tag(self, documents, *, threshold=None):
            sizes.append(sum(path.stat().st_size for path in (tmp_path / "out").rglob("*") if path.is_file()))
            return ([] for _ in documents)

    (tmp_path / "a.jsonl").write_text((json.dumps({"text": "word " * 2000}) + "\n") * 50)

    redact(Watching(), tmp_path / "a.jsonl", tmp_path / "out")

    assert sizes[0] == 0 < sizes[1] < sizes[2]

"""`gpner predict` from table to table. What it writes is read back with pyarrow, pandas and the `csv` module."""

import csv
import datetime
import gzip
import io
import json
import shutil
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from globalpointer_ner import GpnerError, Recognizer, progress
from globalpointer_ner.config import Source
from globalpointer_ner.errors import Findings
from globalpointer_ner.integrations.frames import tag_table
from globalpointer_ner.io.tables.reading import read_tables
from globalpointer_ner.io.tables.writing import write_table

from support.corpus import ROOT, read, write_jsonl
from support.running import gpner

EXPORT = ROOT / "tests" / "stored" / "v1" / "export"
ANN, MIRA = "we met Ann today.", "Mira Voss works at Bank of Oslo."
FOUND = {ANN: ["Ann"], MIRA: ["Mira Voss", "Bank of Oslo", "Oslo"]}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def predict(*arguments):
    return gpner("predict", "--model", EXPORT, "--threads=1", *arguments)


def tag(source, target, *flags):
    result = predict(source, "--output", target, *flags)
    assert result.status == 0, result.err
    return result


def cells(path, separator=","):
    with Path(path).open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream, delimiter=separator))


def mentions(column):
    return [[each["text"] for each in (json.loads(cell) if isinstance(cell, str) else cell)] for cell in column]


@pytest.mark.parametrize("text_type", [pa.string(), pa.large_string(), pa.dictionary(pa.int32(), pa.string())])
def test_parquet_keeps_every_row_column_and_type(text_type):
    texts = [ANN, None, "", " ", MIRA]
    columns = {
        "id": pa.array(["007", None, "", "1e3", "007"]),
        "Text": pa.array(texts, text_type),
        "count": pa.array([2**63 + 1, None, 0, 1, 2], pa.uint64()),
        "price": pa.array([Decimal("1.50")] * 5, pa.decimal128(5, 2)),
        "when": pa.array([1, 2, 3, None, 10**18 + 1], pa.timestamp("ns", "Europe/Oslo")),
        "nested": pa.array([{"tags": ["a"], "raw": b"\xff"}, None, None, None, {"tags": [], "raw": None}]),
    }
    pq.write_table(pa.table(columns, metadata={"owner": "support"}), "in.parquet", row_group_size=2)
    tag("in.parquet", "out.parquet")
    tagged = pq.read_table("out.parquet")
    assert tagged.column_names == [*columns, "entities"] and tagged.schema.metadata[b"owner"] == b"support"
    assert tagged.drop_columns("entities").equals(pq.read_table("in.parquet"))
    expected = Recognizer.load(EXPORT).predict([text or "" for text in texts])
    found = tagged["entities"].to_pylist()
    assert [[(e["start"], e["end"], e["label"]) for e in row] for row in found] == [
        [e.key for e in r] for r in expected
    ]
    assert mentions(found) == [FOUND[ANN], [], [], [], FOUND[MIRA]]


def test_rows_stay_in_order_over_many_batches_and_pandas_finds_its_index():
    frame = pd.DataFrame({"text": [ANN, None, None] * 1500, "kind": pd.Categorical(["a", "b", "c"] * 1500)})
    frame.index = pd.Index([f"r{number}" for number in range(len(frame))], name="key")
    frame.to_parquet("in.parquet")
    tag("in.parquet", "out.parquet")
    tagged = pd.read_parquet("out.parquet")
    pd.testing.assert_frame_equal(tagged.drop(columns="entities"), frame)
    assert mentions(tagged["entities"]) == [["Ann"], [], []] * 1500


def test_a_date_beyond_nanoseconds_survives_as_spark_stores_it():
    table = pa.table({"text": [ANN], "until": [datetime.datetime(9999, 12, 31)]})
    pq.write_table(table, "in.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    tag("in.parquet", "out.parquet")
    assert pq.read_table("out.parquet", coerce_int96_timestamp_unit="us").drop_columns("entities").equals(table)


@pytest.mark.parametrize(
    ("suffix", "separator", "encoding"),
    [("csv", ",", "utf-8"), ("csv", ";", "utf-8-sig"), ("csv", ";", "cp1252"), ("TSV", "\t", "utf-16")],
)
def test_csv_keeps_every_cell(suffix, separator, encoding):
    table = [
        ["id", "Text", "start", "end", "note", "note"],
        ["007", ANN, "1,50", "NA", 'a "café"\r\nb', " x "],
        ["", "", "", "", "", ""],
        ["1e3", "", "null", "TRUE", "-4", "\t"],
        ["007", MIRA, "", "", "'", ";"],
    ]
    with Path(f"in.{suffix}").open("w", encoding=encoding, newline="") as stream:
        csv.writer(stream, delimiter=separator).writerows(table)
    tag(f"in.{suffix}", f"out.{suffix}", *["--encoding=cp1252"] * (encoding == "cp1252"))
    header, *rows = tagged = cells(f"out.{suffix}", separator)
    assert [row[:-1] for row in tagged] == table and header[-1] == "entities"
    assert mentions(row[-1] for row in rows) == [FOUND[ANN], [], [], FOUND[MIRA]]
    # Excel would read UTF-8 without the mark in the system's own code page.
    assert Path(f"out.{suffix}").read_bytes().startswith(b"\xef\xbb\xbf") == (encoding != "utf-8")


@settings(max_examples=30)
@given(st.lists(st.lists(st.text("a0 ,;\t\r\n\"'=é\u2028"), min_size=2, max_size=2)), st.sampled_from(["csv", "tsv"]))
def test_any_cells_pass_through_unchanged(rows, form):
    with Path("in.csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([["id", "text"], *rows])
    write_table(read_tables([Source(path="in.csv")], Findings()), form, Path("out"), Findings())
    assert cells("out", "\t" if form == "tsv" else ",") == [["id", "text"], *rows]


def test_the_suffix_picks_the_format_and_to_overrules_it():
    Path("in.csv").write_text(f"Tickets of May\n\nid,text\n007,{MIRA}\n")
    for name in ("out.parquet", "out.tsv", "out.csv.gz", "out.jsonl", "out.conll"):
        tag("in.csv", name)
    assert pq.read_table("out.parquet")["id"].to_pylist() == ["007"]
    assert cells("out.tsv", "\t")[1][:2] == ["007", MIRA]
    assert gzip.decompress(Path("out.csv.gz").read_bytes()).decode() == predict("in.csv", "--to=table").out
    assert json.loads(Path("out.jsonl").read_text())["id"] == "007" and "B-PER" in Path("out.conll").read_text()
    tag("in.csv", "each.csv", "--to=csv")
    assert [row["mention"] for row in csv.DictReader(io.StringIO(Path("each.csv").read_text()))][1:] == FOUND[MIRA]
    predict("in.csv", "--output=out.xlsx").refused("cannot write .xlsx")
    predict("in.csv", "--to=parquet").refused("needs a file")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_table_without_rows_keeps_its_columns(suffix):
    Path("in.csv").write_text("id,text\n")
    pq.write_table(pa.schema({"id": pa.int8(), "text": pa.string()}).empty_table(), "in.parquet")
    tag(f"in.{suffix}", f"out.{suffix}")
    assert list(getattr(pd, f"read_{suffix}")(f"out.{suffix}").columns) == ["id", "text", "entities"]


def test_a_formula_is_guarded_unless_it_was_in_a_csv_already():
    pq.write_table(pa.table({"text": ["=1+1"], "=name": ["@x"], "number": [-4]}), "in.parquet")
    assert "would run 3" in tag("in.parquet", "out.csv").err
    assert cells("out.csv") == [["text", "'=name", "number", "entities"], ["'=1+1", "'@x", "-4", "[]"]]
    Path("in.csv").write_text("text\n=1+1\n")
    assert "--guard-formulas" in tag("in.csv", "out.csv").err and cells("out.csv")[1][0] == "=1+1"
    tag("in.csv", "out.csv", "--guard-formulas")
    assert cells("out.csv")[1][0] == "'=1+1"


def test_a_partitioned_folder_is_one_table():
    pq.write_to_dataset(pa.table({"text": [ANN, MIRA], "town": ["Mo i Rana", None]}), "in", partition_cols=["town"])
    Path("in/_SUCCESS").touch()
    tag("in", "out.parquet")
    rows = pq.read_table("out.parquet").drop_columns("entities").to_pylist()
    assert rows == [{"text": ANN, "town": "Mo i Rana"}, {"text": MIRA, "town": None}]


def test_each_row_of_several_tables_names_its_file():
    Path("a.csv").write_text(f"text\n{ANN}\n")
    pq.write_table(pa.table({"text": [MIRA]}), "b.parquet")
    tag("a.csv", "out.csv", "b.parquet")
    assert [row[:2] for row in cells("out.csv")] == [["text", "source_file"], [ANN, "a.csv"], [MIRA, "b.parquet"]]


def test_each_record_of_several_files_has_an_id_of_its_own():
    Path("a.json").write_text(json.dumps([{"text": ANN}, {"text": MIRA, "id": None}]))
    Path("b.txt").write_text(ANN)
    ids = [record["id"] for record in predict("a.json", "b.txt").records()]
    assert ids == ["a.json:1", "a.json:1 (record 2)", "b.txt:1"]


def test_records_become_rows_with_a_column_for_each_field():
    records = [{"id": 1, "text": ANN, "paid": 1, "big": 2**60}, {"id": 2, "text": "\ud83c", "paid": 0.5, "tags": ["a"]}]
    assert "surrogate" in tag(write_jsonl(Path("in.jsonl"), records), "out.parquet").err
    tagged = pq.read_table("out.parquet").to_pydict()
    assert mentions(tagged.pop("entities")) == [["Ann"], []]
    assert tagged == {
        "id": [1, 2],
        "text": [ANN, "\ufffd"],
        "paid": [1, 0.5],
        "big": [2**60, None],
        "tags": [None, '["a"]'],
    }


def test_columns_are_named_where_the_usual_names_do_not_fit():
    pq.write_table(pa.table({"text": [1], "body": [ANN], "entities": ["mine"]}), "in.parquet")
    predict("in.parquet", "--output=out.parquet").refused("text_field=NAME", "'body'")
    predict("in.parquet", "--output=out.parquet", "--option=text_field=body").refused("`entities` already", "--column")
    tag("in.parquet", "out.parquet", "--option=text_field=body", "--column=found")
    tagged = pq.read_table("out.parquet").to_pydict()
    assert tagged["entities"] == ["mine"] and mentions(tagged["found"]) == [["Ann"]]


def test_a_bad_input_is_named_and_leaves_the_earlier_output_whole():
    Path("out.csv").write_text("earlier")
    Path("a.csv").write_text("id,text\n1,Ann\n")
    Path("b.csv").write_text("key,text\n1,Ann\n")
    Path("c.csv").write_text("id,text\n1,Ann\n2,Ann,more\n")
    shutil.copy("a.csv", "d.parquet")
    predict("a.csv", "b.csv", "--output=out.csv").refused("b.csv: has the columns")
    predict("c.csv", "--output=out.csv").refused("c.csv:3")
    predict("d.parquet", "--output=out.csv").refused("d.parquet: cannot be read as Parquet")
    predict("a.csv", "--output=out.csv", "--threshold=PERSON=0.3").refused("PERSON")
    predict("a.csv", "--output=a.csv").refused("also an input")
    assert Path("out.csv").read_text() == "earlier" and len(list(Path().iterdir())) == 5


@pytest.mark.parametrize("to", ["jsonl", "tsv"])
def test_a_threshold_for_one_label_leaves_the_others(to):
    Path("in.txt").write_text(MIRA)
    out = predict("in.txt", "--to", to, "--threshold", "PER=0.999999999999999").out
    assert "ORG" in out and "LOC" in out and "PER" not in out


def test_a_log_sees_the_progress(monkeypatch):
    Path("in.csv").write_text(f"text\n{ANN}\n{ANN}\n")
    monkeypatch.setattr(progress, "_LOG_SECONDS", -1)
    assert "Tagged 2 of 2 rows" in tag("in.csv", "out.csv").err


@pytest.mark.parametrize("to", ["table", "csv"])
def test_offsets_count_a_guarded_cell_as_it_is_written(to):
    write_jsonl(Path("in.jsonl"), [{"text": f"= {ANN}"}])
    tag("in.jsonl", "out.csv", "--to", to)
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as stream:
        first, *rest = csv.DictReader(stream)
    (entity,) = rest or json.loads(first["entities"])
    assert first["text"] == f"'= {ANN}" and first["text"][int(entity["start"]) : int(entity["end"])] == "Ann"
    (document,) = read("out.csv")
    assert (document.text, document.spans[0].key) == (f"= {ANN}", (9, 12, "PER"))


def test_each_row_is_tagged_in_its_own_language():
    recognizer = Recognizer.load(EXPORT)
    strict = recognizer.settings.model_copy(update={"language_thresholds": {"de": 1e6}})
    recognizer = Recognizer(strict, recognizer.tokenizer, recognizer.backend)
    table = pa.table({"text": [ANN] * 3, "language": ["en", "de", None]})
    for frame in (table, table.to_pandas()):
        assert [len(row) for row in pa.array(tag_table(frame, recognizer)["entities"]).to_pylist()] == [1, 0, 1]


@pytest.mark.parametrize("new_writer", [pa.ipc.new_file, pa.ipc.new_stream])
def test_arrow_files_of_both_kinds_are_read_and_tagged(new_writer):
    table = pa.table({"text": [ANN], "gold": [[{"start": 7, "end": 10, "label": "PER"}]]})
    with new_writer("in.arrow", table.schema) as writer:
        writer.write_table(table)
    assert [span.key for span in read("in.arrow", tags_field="gold")[0].spans] == [(7, 10, "PER")]
    tag("in.arrow", "out.parquet")
    assert pq.read_table("out.parquet").drop_columns("entities").to_pylist() == table.to_pylist()


def test_a_frame_in_memory_gains_the_column_and_keeps_its_index():
    recognizer = Recognizer.load(EXPORT)
    frame = pd.DataFrame({"text": [ANN, float("nan"), pd.NA, MIRA]}, index=[5, 5, 0, 2])
    tagged = tag_table(frame, recognizer)
    assert list(frame.columns) == ["text"] and tagged.index.equals(frame.index)
    assert mentions(tagged["entities"]) == [FOUND[ANN], [], [], FOUND[MIRA]]
    for table, message in [({"text": [ANN]}, "got dict"), (tagged, "already"), (pa.table({"text": [1]}), "holds int")]:
        with pytest.raises(GpnerError, match=message):
            tag_table(table, recognizer)

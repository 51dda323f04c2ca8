import gzip
import json
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from globalpointer_ner import GpnerError, redact


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<title>Mira Voss</title><P CLASS=a>x</P>", "<title>[PER 1]</title><P CLASS=a>x</P>"),
        ("<p><b>Mira</b> <i>V</i>oss left</p>", "<p><b>[PER 1]</b><i></i> left</p>"),
        ("<p>Mira&nbsp;V&#111;ss &amp; &#x56;oss</p>", "<p>[PER 1] &amp; [PER 1]</p>"),
        ("<img alt='by Mira Voss' src=voss.png>", "<img alt='by [PER 1]' src=[PER_1].png>"),
        ('<a href="/?q=Mira%20Voss" title="a > Voss">x</a>', '<a href="/?q=[PER 1]" title="a > [PER 1]">x</a>'),
        ("<!-- Mira Voss, <b>V</b>oss -->", "<!-- [PER 1], <b>[PER 1]</b> -->"),
        ("<script>a<b;f('Mira \\u0056oss')//voss</script>", "<script>a<b;f('[PER 1]')//[PER 1]</script>"),
        ("Mira Voss<img src='data:;base64,9Voss0'>", "[PER 1]<img src='data:;base64,9Voss0'>"),
        ("<style>#voss{}</style>Mira Voss", "<style>#[PER 1]{}</style>[PER 1]"),
        ("<tr><td>Mira</td><td>Voss</td></tr>Mira Voss", "<tr><td>[PER 1]</td><td>[PER 1]</td></tr>[PER 1]"),
        ("<Mira Voss> <voss> <b and Voss> <!-- Voss", "<[PER 1]> <[PER 1]> <b and [PER 1]> <!-- [PER 1]"),
        ("<p>Mira\r\n\r\n  Voss</p>", "<p>[PER 1]\r\n\r\n  [PER 1]</p>"),
        ("<b>\n Mira\n</b> <b>\n Voss\n</b>", "<b>\n [PER 1]\n</b> <b>\n [PER 1]\n</b>"),
        ("<p>Mira<br>\nVoss</p>", "<p>[PER 1]<br>\n[PER 1]</p>"),
        ("<p>Mira <span itemscope>Voss</span></p>", "<p>[PER 1]<span itemscope></span></p>"),
        ('<p>Mira <a id="a"rel="b">Voss</a></p>', '<p>[PER 1]<a id="a"rel="b"></a></p>'),
        ("<A><First>Mira</First> <Last>Voss</Last></A>", "<A><First>[PER 1]</First> <Last>[PER 1]</Last></A>"),
        ("<i>by</i><i>Mira Voss</i><i>wrote</i>", "<i>by</i><i>[PER 1]</i><i>wrote</i>"),
        ("<a>Mira Voss</a>2 days ago", "<a>[PER 1]</a>2 days ago"),
        ('<!DOCTYPE a SYSTEM "voss.dtd"><a>Mira Voss</a>', '<!DOCTYPE a SYSTEM "[PER 1].dtd"><a>[PER 1]</a>'),
        ("<p data-voss=1 title=by Voss>Mira Voss", "<p data-[PER_1]=1 title=by [PER_1]>[PER 1]"),
    ],
)
def test_html_loses_its_names_and_keeps_its_markup(redacted, page, expected):
    assert redacted(page, name="a.html") == expected


def test_a_name_that_is_also_a_tag_leaves_the_tag(redacted):
    page = '<mark lang="en">Mark Lang</mark><li>Li</li>'

    assert redacted(page, ["Mark Lang", "Li"], "a.html") == '<mark lang="en">[PER 1]</mark><li>[PER 2]</li>'


@pytest.mark.parametrize(
    "page",
    [
        '<Roman><Brown id="1"/>{}</Roman>',
        '<font face="Times New Roman" color=Brown>{}</font>',
        "<p style='mso-font-family:&quot;Times New Roman&quot;;background:Brown url({})'>{}</p>",
        '<style>p {{ font: 9pt "Times New Roman"; border-color: Brown }}</style>{}',
    ],
)
def test_elements_fonts_and_colours_are_no_names(redacted, page):
    copy = redacted(page.format(*["Roman Brown"] * 2), ["Roman Brown"], "a.html")

    assert copy == page.format(*["[PER 1]"] * 2)


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be"), ("\ufeff", "utf-32-be")],
)
def test_the_encoding_and_line_ends_stay(redacted, mark, encoding):
    text = mark + "{} på kafé\r\n\rx\u2028\n\n"

    assert redacted(text.format("Mira Voss").encode(encoding)) == text.format("[PER 1]").encode(encoding)


def test_a_named_encoding_stays(redacted):
    assert redacted("Józef Bąk zażółć".encode("cp1250"), ["Józef Bąk"], encoding="cp1250") == "[PER 1] zażółć".encode(
        "cp1250"
    )


def test_a_gzipped_file_stays_gzipped(redacted):
    copy = redacted(gzip.compress(b'{"text": "Mira Voss"}\n'), name="a.jsonl.gz")

    assert gzip.decompress(copy) == b'{"text": "[PER 1]"}\n'


def test_json_keeps_its_spacing_numbers_and_escapes(redacted):
    line = '{{ "z":1.50,"text" : "\\u00e9\\/ {}\\n\\ud83c\\udf89", "a":[1e3,null], "z": {{"{}": ["{}"]}} }}\r\n\n'

    copy = redacted(line.format("Mira V\\u006fss", "Voss", "\\u004dira"), name="a.jsonl")

    assert copy == line.format(*["[PER 1]"] * 3)


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_each_record_is_a_document(redacted, name):
    def written(*texts):
        records = [{"text": text} for text in texts]
        return json.dumps(records, indent=1) if name == "a.json" else "\n".join(map(json.dumps, records))

    copy = redacted(written("Kai Berg, Mira Voss", "Mira Voss", "Voss"), ["Mira Voss", "Kai Berg"], name)

    assert copy == written("[PER 1], [PER 2]", "[PER 1]", "Voss")


@pytest.mark.parametrize(
    ("name", "tokens", "expected"),
    [
        ("Per van Voss", ["Per", "van", "Voss", "has", "a", "van"], [*["[PER 1]"] * 3, "has", "a", "van"]),
        ("Mira Voss", ["mira", "vo", "##ss", "has", "a", "van"], ["[PER 1]", "[PER 1]", "[PER 1]", "has", "a", "van"]),
        ("Mira Voss", ["[CLS]", "Mira", "Voss", "has"], ["[CLS]", "[PER 1]", "[PER 1]", "has"]),
        ("Mira Voss", ["[CLS]", "mi", "##ra", "vo", "##ss", "has"], ["[CLS]", *["[PER 1]"] * 4, "has"]),
        ("Mira Voss", ["Mi", "ra", "V", "oss", "has"], [*["[PER 1]"] * 4, "has"]),
        ("Jörg Voss", ["<s>", "J", "Ã¶", "rg", "ĠV", "oss", "Ġhas"], ["<s>", *["[PER 1]"] * 5, "Ġhas"]),
        ("王小明", ["王", "小", "明", "has", "a", "van"], [*["[PER 1]"] * 3, "has", "a", "van"]),
    ],
)
def test_fields_that_repeat_the_text_lose_its_names(redacted, name, tokens, expected):
    def record(name, tokens):
        entities = [{"start": 0, "end": 9, "label": "PER", "text": name}]
        inner = {"tokens": [{"text": token} for token in tokens]}
        return {"text": f"{name} has a van", "entities": entities, "pieces": tokens, "cell": json.dumps(inner)}

    copy = json.loads(redacted(json.dumps(record(name, tokens)), [name], "a.jsonl"))

    assert copy == record("[PER 1]", expected)


def test_token_ids_are_refused_since_they_spell_the_text(redacted):
    with pytest.raises(GpnerError, match=r"a\.jsonl:1: has `input_ids`"):
        redacted('{"text": "Mira Voss", "input_ids": [101, 7, 8]}', name="a.jsonl")


def test_a_record_of_tokens_alone_is_tagged_as_a_text(redacted):
    record = {"tokens": ["Mira", "Voss", "left"], "tags": ["B-PER", "I-PER", "O"]}

    assert json.loads(redacted(json.dumps(record), name="a.jsonl")) == record | {
        "tokens": ["[PER 1]", "[PER 1]", "left"]
    }


def test_a_mention_that_the_record_labels_is_hidden_though_the_tagger_misses_it(redacted):
    record = '{{"text": "{0} left", "entities": [{{"text": "{0}", "label": "PER"}}]}}'

    assert redacted(record.format("Kai Berg"), name="a.jsonl") == record.format("[PER 1]")


def test_mentions_that_begin_the_text_are_not_taken_for_its_tokens(redacted):
    def record(*names):
        return json.dumps({"text": ", ".join(names), "entities": [{"text": name, "label": "PER"} for name in names]})

    assert redacted(record("Kai Berg", "Eva Lind"), name="a.jsonl") == record("[PER 1]", "[PER 2]")


def test_a_mention_too_short_to_search_for_is_hidden_in_the_entities(redacted):
    record = '{"text": "room 12", "floor": "12", "entities": [{"text": "12"}]}'

    copy = redacted(record, {"ROOM": ["12"]}, "a.jsonl", text_only=True)

    assert copy == '{"text": "room [ROOM 1]", "floor": "12", "entities": [{"text": "[ROOM 1]"}]}'


def test_other_fields_are_tagged_too_unless_only_the_text_is_wanted(redacted):
    record = '{"text": "Mira Voss", "by": "Kai Berg", "for": "Voss"}'
    names = ["Mira Voss", "Kai Berg"]

    assert redacted(record, names, "a.jsonl") == '{"text": "[PER 1]", "by": "[PER 2]", "for": "[PER 1]"}'
    assert (
        redacted(record, names, "a.jsonl", text_only=True) == '{"text": "[PER 1]", "by": "Kai Berg", "for": "[PER 1]"}'
    )


def test_a_hidden_number_does_not_stay_as_an_integer(redacted):
    copy = redacted('{"text": "22 33 44 55", "phone": 22334455, "id": 22}', {"TEL": ["22 33 44 55"]}, "a.jsonl")

    assert copy == '{"text": "[TEL 1]", "phone": 0, "id": 22}'


def test_rules_find_a_number_that_is_stored_as_one(redacted, tmp_path):
    record = '{{"phone": {0}, "again": {0}.0, "id": 22334456, "x": 22334455.5}}'
    assert redacted(record.format(22334455), {"TEL": ["22334455"]}, "a.jsonl") == record.format(0)

    pq.write_table(pa.table({"phone": [22334455.0, None, 1e300, 0.5]}), tmp_path / "phones")
    copy = redacted((tmp_path / "phones").read_bytes(), {"TEL": ["22334455"]}, "a.parquet")
    assert pq.read_table(pa.BufferReader(copy))["phone"].to_pylist() == [0.0, None, 1e300, 0.5]


@pytest.mark.parametrize(
    "table",
    [
        'id,text,note\r\n007,"{0} said ""no""\r\nto {1}",=1+1\r\n\r\n"8",{0},"{1}"',
        "\ufeffSheet of {0};;\n;;\nText;n\n{0};1,50\n",
        'id\ttext\n1\t"No," said {0}\n',
        "1|{0}|{1}\n2|{0}|x\n",
        "text\n{0}\n-{0}\n",
        'id, body\n1, "{0}, or {1}"\n',
        "text,tokens\n{0},\"['{1}', 'it\\'s']\"\n",
    ],
)
def test_csv_keeps_its_quotes_and_other_cells(redacted, table):
    assert redacted(table.format("Mira Voss", "Voss"), name="a.csv") == table.format("[PER 1]", "[PER 1]")


def test_parquet_keeps_its_schema_and_holds_no_name_in_any_byte(tmp_path, people):
    def table(full, last):
        columns = {
            "id": pa.array([1, 2, 3], pa.int64()),
            "at": pa.array([datetime(2031, 1, 1), None, None], pa.timestamp("ms")),
            "text": pa.array(["nobody", None, f"{full} left"], pa.large_string()),
            "kind": pa.DictionaryArray.from_arrays(pa.array([1, 0, 2], pa.int8()), ["low", "high", last], ordered=True),
            "entities": [[], None, [{"text": full, "start": 0}]],
            "notes": pa.array([[], [], [(last, last)]], pa.map_(pa.string(), pa.string())),
            "raw": [b"\xff\x00", None, last.encode()],
        }
        schema = pa.table(columns).schema.with_metadata({"about": json.dumps({"by": last}), "rows": "3"})
        return pa.table(columns, schema.set(0, schema.field(0).with_metadata({"comment": f"of {last}"})))

    pq.write_table(table("Mira Voss", "Voss"), tmp_path / "a.parquet", row_group_size=2, compression="none")

    [copy] = redact(people, tmp_path / "a.parquet", tmp_path / "out").files

    expected = table("[PER 1]", "[PER 1]")
    assert pq.read_table(copy).to_pylist() == expected.to_pylist()
    assert pq.read_table(copy)["kind"].chunk(0).dictionary.to_pylist() == ["low", "high"]
    assert pq.read_schema(copy).metadata == expected.schema.metadata
    assert pq.read_schema(copy).field("id").metadata == {b"comment": b"of [PER 1]"}
    assert pq.read_schema(copy).types == pq.read_schema(tmp_path / "a.parquet").types
    assert b"nobody" in copy.read_bytes()
    assert b"Voss" not in copy.read_bytes()


@pytest.mark.parametrize(
    ("columns", "words"), [({"Mira Voss": [1]}, "name of a column"), ({"scan": [b"%PDF-1.7" + b"\xff" * 99]}, "PDF")]
)
def test_parquet_with_a_name_that_cannot_be_replaced_is_refused(tmp_path, people, columns, words):
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")

    with pytest.raises(GpnerError, match=words):
        redact(people, tmp_path / "a.parquet", tmp_path / "out")
    assert not (tmp_path / "out").exists()

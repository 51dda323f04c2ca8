import gzip
import json

import pytest

from globalpointer_ner.errors import DataError, Findings

from support.corpus import mentions, read

TEXTS = ["Mira Voss left Köln", "Ann stays"]
MENTIONS = [[("Mira Voss", "PER"), ("Köln", "LOC")], [("Ann", "PER")]]
SPANS = [[(0, 9, "PER"), (15, 19, "LOC")], [(0, 3, "PER")]]
IOB2 = "B-PER I-PER O B-LOC B-PER O"


def columns(row, tags=IOB2, gap="\n"):
    tag = iter(tags.split())
    sentences = [
        [row.format(w=w, t=next(tag), i=i, s=s) for i, w in enumerate(text.split(), 1)] for s, text in enumerate(TEXTS)
    ]
    return gap.join("".join(f"{line}\n" for line in lines) for lines in sentences)


def records(make):
    return [make(text, spans) for text, spans in zip(TEXTS, SPANS, strict=True)]


def lines(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def task(field):
    def make(text, spans):
        result = [{"type": "labels", "value": {"start": s, "end": e, "labels": [name]}} for s, e, name in spans]
        return {"data": {"body": text}, field: [{"was_cancelled": True, "result": []}, {"result": result}]}

    return make


def keyed(*names, shift=0):
    return lambda spans: [dict(zip(names, (s, e - shift, name), strict=True)) for s, e, name in spans]


FILES = {
    "iob2": columns("{w} {t}"),
    "io": columns("{w} {t}", "I-PER I-PER O I-LOC I-PER O"),
    "bare": columns("{w} {t}", "PER PER O LOC PER O"),
    "bioes": columns("{w}\t{t}", "B-PER E-PER O S-LOC S-PER O"),
    "bilou": columns("{w}\t{t}", "B-PER L-PER O U-LOC U-PER O"),
    "tag first": columns("{t}\t{w}"),
    "tag in the middle": "# sent_id = 1\n" + columns("{i}\t{w}\t{t}\t-\tx"),
    "with chunks": "-DOCSTART- -X- O O\n" + columns("{w} NN I-NP {t}"),
    "header": "word\ttag\n" + columns("{w}\t{t}"),
    "quoted": columns('"{w}"\t"{t}"'),
    "csv": "Sentence #,Word,Tag\n" + columns("Sentence: {s},{w},{t}", gap=""),
    "semicolons": "sentence_id;token;label\n" + columns("{s};{w};{t}", gap=";;\n"),
    "ours": lines(records(lambda text, spans: {"text": text, "entities": keyed("start", "end", "label")(spans)})),
    "doccano": lines(records(lambda text, spans: {"id": 1, "text": text, "label": spans})),
    "old doccano": lines(records(lambda text, spans: {"data": text, "labels": spans})),
    "new doccano": lines(
        records(lambda t, s: {"text": t, "entities": keyed("start_offset", "end_offset", "label")(s)})
    ),
    "prodigy": lines(records(lambda t, s: {"text": t, "spans": keyed("start", "end", "label")(s), "answer": "accept"}))
    + lines([{"text": "No", "spans": [], "answer": "reject"}]),
    "spacy": json.dumps(records(lambda text, spans: [text, {"entities": spans}])),
    "cluener": lines(records(lambda t, spans: {"text": t, "label": {n: {t[s:e]: [[s, e - 1]]} for s, e, n in spans}})),
    "cmeee": json.dumps(
        records(lambda t, s: {"text": t, "entities": keyed("start_idx", "end_idx", "type", shift=1)(s)}), indent=1
    ),
    "label studio": json.dumps(
        [*records(task("annotations")), {"data": {"body": "No"}, "annotations": [{"was_cancelled": True}]}]
    ),
    "old label studio": json.dumps(records(task("completions")), indent=2),
    "tokens": lines(
        [
            {"tokens": TEXTS[0].split(), "ner_tags": IOB2.split()[:4]},
            {"tokens": ["Ann", "stays"], "ner_tags": ["B-PER", "O"]},
        ]
    ),
    "genia": lines(
        {"tokens": text.split(), "entity_mentions": keyed("start", "end", "entity_type")(spans)}
        for text, spans in zip(TEXTS, [[(0, 2, "PER"), (3, 4, "LOC")], [(0, 1, "PER")]], strict=True)
    ),
}
SAVED = {
    "clean": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "blank rows": lambda text: f"\n\n{text}\n \n".encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.fixture
def parse(tmp_path):
    def parse(content, findings=None, **options):
        (tmp_path / "data").write_bytes(content.encode() if isinstance(content, str) else content)
        return read(tmp_path / "data", findings, **options)

    return parse


@pytest.mark.parametrize("form", FILES)
def test_every_format_is_told_by_content_however_it_was_saved(parse, form):
    for how, save in SAVED.items():
        documents = parse(save(FILES[form]))
        assert ([each.text for each in documents], list(map(mentions, documents))) == (TEXTS, MENTIONS), how


@pytest.mark.parametrize(
    ("content", "text", "expected"),
    [
        ("in O\nOslo B-LOC", "in Oslo", [("Oslo", "LOC")]),
        ("# sent_id = 1\n#Oslo\tB-LOC\n#\tO\n", "#Oslo #", [("#Oslo", "LOC")]),
        ("-DOCSTART- O\nAnn B-PER\n", "Ann", [("Ann", "PER")]),
        ("\u200b\tO\n\u3000\tO\nAnn\tB-PER\n", "\u200b\u3000Ann", [("Ann", "PER")]),
        ("Ann U-PER\nKai U-PER\n", "Ann Kai", [("Ann", "PER"), ("Kai", "PER")]),
        ("Ann I-PER\nKai B-PER\nOslo I-LOC\n", "Ann Kai Oslo", [("Ann", "PER"), ("Kai", "PER"), ("Oslo", "LOC")]),
        ("北 B-LOC\n京 M-LOC\n市 E-LOC\n好 O\n", "北京市好", [("北京市", "LOC")]),
        ("Dune B-creative-work\n", "Dune", [("Dune", "creative-work")]),
        ("Alder B-PER\nleft O\nAlder B-LOC\n", "Alder left Alder", [("Alder", "PER"), ("Alder", "LOC")]),
        ("# text = Mira, hi\nMira\tB-PER\n,\tO\nhi\tO\n", "Mira, hi", [("Mira", "PER")]),
        (
            "Bank\tB-ORG\tO\tO\nOslo\tI-ORG\tB-LOC\tB-X\n",
            "Bank Oslo",
            [("Bank Oslo", "ORG"), ("Oslo", "LOC"), ("Oslo", "X")],
        ),
        (
            "Bank\tB-ORG\t_\nof\tI-ORG\t_\nOslo\tI-ORG\tB-LOC\nfell\tO\t_\n",
            "Bank of Oslo fell",
            [("Bank of Oslo", "ORG"), ("Oslo", "LOC")],
        ),
        ("news\tMira\tB-PER\nnews\tleft\tO\nnews\t.\tO\n", "Mira left .", [("Mira", "PER")]),
        ("#New York B-LOC\nwon O\nit O\n", "#New York won it", [("#New York", "LOC")]),
        ("#tags are B-LOC and O\nOslo B-LOC\nwon O\n", "Oslo won", [("Oslo", "LOC")]),
        ('{"text": "a\u2028b\x85Ann", "label": [[4, 7, "PER"]]}', "a\u2028b\x85Ann", [("Ann", "PER")]),
    ],
)
def test_awkward_words_and_tags(parse, content, text, expected):
    assert [(each.text, mentions(each)) for each in parse(content)] == [(text, expected)]


def record(text, start, end, mention=None):
    return lines([{"text": text, "entities": [{"start": start, "end": end, "label": "PER", "text": mention}]}])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (record("Ann", 0, 3) + record("Mira left", 0, 3, "Mira"), r"(?s)data:2: .*'Mir'.*looks inclusive"),
        (record("Mira left", 0, 3) * 3, "offsets: inclusive"),
        (record("🎉 Mira left", 3, 7), "offsets: utf16"),
        (record("Ko\u0308ln ist", 0, 4), "Normalise the text to NFC"),
        (record("Ann", 0, 9), "do not fit a text of 3"),
        (record("Ann", 0.5, 2), "an offset is 0.5"),
        (record("Ann", 0, 3) + '{"text": "b",}\n', "data:2: invalid JSON"),
        ('[{"text": "a"},\n', "never closed"),
        ('{"body": "Ann"}', "text_field"),
        ('{"tokens": ["Ann"], "ner_tags": [1]}', "tag_names"),
        ('{"tokens": ["Ann"], "ner_tags": [-1]}', "a tag is -1"),
        ('{"tokens": ["Ann", "x"], "ner_tags": ["O"]}', "2 words, but 1 tags"),
        ("Ann B-PER\nis O\nhere\nnow O\n", "data:3: 1 columns"),
        ("Ann B-PER\nis O\nhere Q\n", "data:3: 'Q' is not a tag"),
        ("张 O\n三 O\n在 O\n北 B-LOC\n京 I-LOC\n工 O\n作 O\n".encode("gb18030"), "gb18030"),
        ("Ann B-PER\n".encode("utf-16-le"), "UTF-16 without"),
        (gzip.compress(b"Ann B-PER\n" * 99, mtime=0)[:-9], "cannot be read"),
        ('{"text": "a", "x": ' + "[" * 100 + "]" * 100 + "}", "nested over 64"),
        ('{"text": "a", "x": ' + "[" * 100_000, "nested over 64"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_data_is_refused_with_its_place_and_cause(parse, content, message):
    with pytest.raises(DataError, match=message):
        parse(content)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Paweł Wałęsa mieszka w Łodzi od września", "cp1250"),
        ("Ayşe Yılmaz İstanbul'da yaşıyor", "cp1254"),
        ("Hélène habite à Orléans près de la forêt", "cp1252"),
        ("Иван живёт в Москве", "cp1251"),
    ],
)
def test_a_code_page_is_never_guessed_but_the_error_names_it(parse, text, encoding):
    content = f"text;n\nplain;1\n{text};2\n".encode(encoding)
    with pytest.raises(DataError, match=f"(?s)data:3: is not UTF-8.*`encoding: {encoding}`"):
        parse(content, format="csv")
    assert parse(content, format="csv", encoding=encoding)[1].text == text


def test_a_record_over_the_limit_is_refused(parse):
    with pytest.raises(DataError, match="data:2: a record is longer than 50,000,000"):
        parse(b"a\n" + b"a" * 50_000_001)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        (record("Mira left", 0, 3), {"offsets": "inclusive"}, "Mira"),
        (record("🎉 Mira left", 3, 7), {"offsets": "utf16"}, "Mira"),
        ("北 B-PER\n京 I-PER\n".encode("gb18030"), {"encoding": "gb18030"}, "北京"),
        ("北0\tB-PER\n京1\tI-PER\n", {"position_digits": True}, "北京"),
        ('{"tokens": ["Ann"], "ner_tags": [1]}', {"tag_names": ["O", "B-PER"]}, "Ann"),
        ("ann Ann B-X B-PER\n", {"word_column": 2, "tag_columns": [4]}, "Ann"),
    ],
)
def test_an_option_settles_what_is_ambiguous(parse, content, options, expected):
    assert mentions(parse(content, **options)[0]) == [(expected, "PER")]


@pytest.mark.parametrize(
    ("content", "kind"), [(record("🎉 Mira left", 3, 7, "Mira"), "utf16"), (record("a Mira left", 1, 7), "trimmed")]
)
def test_what_is_mended_is_also_reported(parse, content, kind):
    findings = Findings()
    assert mentions(parse(content, findings)[0]) == [("Mira", "PER")]
    assert [finding.kind for finding in findings] == [kind]


def test_unlabelled_differs_from_labelled_with_none(parse):
    assert [each.entities for each in parse('{"text": "a"}\n{"text": "b", "entities": []}')] == [None, ()]


def test_a_conllu_sentence_without_tags_is_unlabelled_where_others_have_o(parse):
    def sentence(*tags):
        return "".join(f"{n}\tword" + "\t_" * 8 + f"\t{tag}\n" for n, tag in enumerate(tags, 1)) + "\n"

    assert parse(sentence("B-PER", "O") + sentence("_", "_"))[1].entities is None
    assert parse(sentence("B-PER", "_") + sentence("_", "_"))[1].entities == ()


@pytest.mark.parametrize(
    "content",
    [
        "doc_id,sentence_id,word,tag\nd1,1,Mira,B-PER\nd1,1,left,O\nd1,2,She,O\nd2,3,Oslo,B-LOC\n",
        "Document ID;Sentence;Word;Tag\n7;1;Mira;B-PER\n;;left;O\n;2;She;O\n8;1;Oslo;B-LOC\n",
        "# doc_id = d1\nMira B-PER\nleft O\n\nShe O\n\n# doc_id = d2\nOslo B-LOC\n",
        "".join(f"# doc_id = {name}\n1\tOslo" + "\t_" * 7 + "\tNE=B-LOC\n\n" for name in ("d1", "d1", "d2")),
    ],
)
def test_a_doc_id_joins_the_sentences_of_a_word_per_line_file(parse, content):
    first, second, third = (document.group for document in parse(content))
    assert first and third and first == second != third


def test_a_brat_folder_reports_its_discontinuous_span(tmp_path):
    (tmp_path / "a.txt").write_text("Mira\nVoss left and right arm")
    (tmp_path / "a.ann").write_text("T1\tPER 0 4;5 9\tMira Voss\nT2\tBODY 10 14;25 28\tleft arm\n")
    findings = Findings()
    assert list(map(mentions, read(tmp_path, findings))) == [[("Mira\nVoss", "PER")]]
    assert [(each.kind, each.location[-7:]) for each in findings] == [("discontinuous", "a.ann:2")]


def test_folders_and_globs_read_in_order(tmp_path):
    for name in ("b.conll", "a.conll", "c.txt"):
        (tmp_path / name).write_text(f"{name} B-X\n")
    assert [each.text for each in read(tmp_path)] == ["a.conll", "b.conll", "c.txt"]
    assert [each.text for each in read(tmp_path / "*.conll")] == ["a.conll", "b.conll"]


def test_sentences_beside_a_file_of_tags(parse, tmp_path):
    (tmp_path / "tags").write_text("B-PER I-PER O B-LOC\tan intent\nB-PER O\n")
    assert list(map(mentions, parse("\n".join(TEXTS), tags=str(tmp_path / "tags")))) == MENTIONS


def test_a_table_of_spans_as_a_person_types_it(tmp_path):
    (tmp_path / "A.CSV").write_text('Text, Start, End, Label\n"Ann, Kai", 0, 3, PER\n   \n"Ann, Kai", 5, 8, PER\n')
    assert list(map(mentions, read(tmp_path / "A.CSV"))) == [[("Ann", "PER"), ("Kai", "PER")]]

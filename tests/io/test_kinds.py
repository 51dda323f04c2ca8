"""Files that could be misread in silence: each is read right, or refused with the option that settles it."""

import json
import logging
import zipfile

import pytest

from globalpointer_ner.config import Source
from globalpointer_ner.config.schema import Data
from globalpointer_ner.corpus.splits import read_splits
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.errors import DataError, Findings
from globalpointer_ner.io.sources import read_documents, read_labelled
from globalpointer_ner.io.writing import write_documents

from support.corpus import mentions, read

TEXT = "Odo Varren left Lima"
FOUND = [("Odo Varren", "PER"), ("Lima", "LOC")]
TRIPLES = [[0, 10, "PER"], [16, 20, "LOC"]]
SPANS = [{"start": start, "end": end, "label": label} for start, end, label in TRIPLES]
REGIONS = [{"start": start, "end": end, "labels": [label]} for start, end, label in TRIPLES]
WORDS = TEXT.split()
TAGS = ["B-PER", "I-PER", "O", "B-LOC"]


def jsonl(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def renamed(start, end, label, shift=0):
    return [{start: first, end: last - shift, label: name} for first, last, name in TRIPLES]


def cell(value):
    return '"' + json.dumps(value).replace('"', '""') + '"'


def conllu(*rows):
    return "".join("\t".join([number, form, *"_" * 7, misc]) + "\n" for number, form, misc in rows)


def task(*results, **data):
    return jsonl({"data": data or {"text": TEXT}, "annotations": [{"result": list(results)}]})


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        (tmp_path / name).write_text(content, encoding="utf-8", newline="")
        return tmp_path / name

    return save


WEBANNO = "#FORMAT=WebAnno TSV 3.3\n#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue\n"
WEBANNO += "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value\n\n\n"
XMI = (
    '<?xml version="1.1"?><xmi:XMI xmlns:xmi="http://www.omg.org/XMI" xmlns:cas="http:///uima/cas.ecore" '
    'xmlns:n="http:///de/tudarmstadt/ukp/dkpro/core/api/ner/type.ecore" xmlns:c="http:///webanno/custom.ecore">{spans}'
    '<cas:Sofa xmi:id="1" sofaID="_InitialView" sofaString="{text}"/></xmi:XMI>'
)
SAME = {
    "comments.tsv": "## a-1\t<Odo:PER>\nOdo\tB-PER\nVarren\tI-PER\nleft\tO\nLima\tB-LOC\n",
    "misc.conllu": conllu(
        *((str(n), w, "_" if t == "O" else f"NE={t}") for n, w, t in zip("1234", WORDS, TAGS, strict=True))
    ),
    "plus.conllup": "# global.columns = ID FORM NAME:NE\n1\tOdo\tB-PER\n2\tVarren\tI-PER\n3\tleft\tO\n4\tLima\tB-LOC\n",
    "inception.tsv": f"{WEBANNO}#Text={TEXT}\n"
    "1-1\t7-10\tOdo\tNNP\t*[1]\tPER[1]\t\n1-2\t11-17\tVarren\tNNP\t*[1]\tPER[1]\t\n"
    "1-3\t18-22\tleft\tVBD\t_\t_\t\n1-4\t23-27\tLima\tNNP\tQ2868\tLOC\t\n",
    "corpus.txt": "7|t|Odo Varren\n7|a|left Lima\n7\t0\t10\tOdo Varren\tPER\t-\n7\t16\t20\tLima\tLOC\n7\tCID\tD1\tD2\n",
    "gliner.json": json.dumps([{"tokenized_text": WORDS, "ner": [[0, 1, "PER"], [3, 3, "LOC"]]}]),
    "min.json": jsonl(
        {"id": 1, "body": TEXT, "who": REGIONS[:1], "where": REGIONS[1:], "annotator": 1, "annotation_id": 1}
    ),
    "twice.json": jsonl(
        {"id": 1, "text": TEXT, "label": REGIONS, "annotator": 1, "annotation_id": 1, "updated_at": "2031-02"},
        {"id": 1, "text": TEXT, "annotator": 2, "annotation_id": 2, "updated_at": "2031-01"},
    ),
    "studio.csv": f"annotation_id,annotator,id,ner,text\n1,a,1,{cell(REGIONS)},{TEXT}\n",
    "attribute.json": task(
        *({"value": each} for each in REGIONS), {"value": {"start": 0, "end": 10, "choices": ["x"]}}
    ),
    "argilla.json": jsonl(
        {"fields": {"body": TEXT}, "responses": {"mood": [{"value": "ok"}], "ner": [{"value": SPANS}]}}
    ),
    "flat.jsonl": jsonl(
        {"id": "a", "text": TEXT, "ner.responses": [SPANS, []], "ner.responses.status": ["submitted", "draft"]}
    ),
    "groups.jsonl": jsonl({"text": TEXT, "ents": [], "spans": {"sc": SPANS}}),
    "rejected.jsonl": jsonl(
        {
            "text": TEXT,
            "answer": "accept",
            "spans": [*SPANS, {"start": 11, "end": 15, "label": "X", "answer": "reject"}],
        }
    ),
    "pairs.jsonl": jsonl({"text": TEXT, "entities": [{"span": [s, e], "type": label} for s, e, label in TRIPLES]}),
    "columns.jsonl": jsonl({"text": TEXT, "entities": {"start": [0, 16], "end": [10, 20], "label": ["PER", "LOC"]}}),
    "mention first.jsonl": jsonl({"text": TEXT, "labels": [[s, e, TEXT[s:e], label] for s, e, label in TRIPLES]}),
    "linked.jsonl": jsonl({"text": TEXT, "labels": [[*triple, "Q42"] for triple in TRIPLES]}),
    "sentences.csv": f"text,labels\n{TEXT},{' '.join(TAGS)}\n",
    "pandas.csv": f'text,entities\n{TEXT},"{[tuple(each) for each in TRIPLES]}"\n',
    "lengths.csv": f"text,Offset,Length,Category\n{TEXT},0,10,PER\n{TEXT},16.0,4.0,LOC\n",
    "presidio.json": jsonl(
        {"full_text": TEXT, "spans": renamed("start_position", "end_position", "entity_type")},
    ),
    "comprehend.json": jsonl({"text": TEXT, "entities": renamed("BeginOffset", "EndOffset", "Type")}),
    "luis.json": json.dumps(
        {"name": "app", "utterances": [{"text": TEXT, "entities": renamed("startPos", "endPos", "entity", 1)}]}
    ),
    "rasa.json": json.dumps(
        {"rasa_nlu_data": {"common_examples": [{"text": TEXT, "entities": renamed("start", "end", "entity")}]}}
    ),
    "inner place.json": jsonl(
        {
            "text": TEXT,
            "annotations": [{"display_name": n, "at": {"segment": {"start": s, "end": e}}} for s, e, n in TRIPLES],
        }
    ),
    "mentions.jsonl": jsonl({"text": TEXT, "entities": [{"entity": m.upper(), "type": n} for m, n in FOUND]}),
    "mention pairs.jsonl": jsonl({"text": TEXT, "entities": FOUND}),
    "mentions by label.jsonl": jsonl({"text": TEXT, "entities": {"PER": ["Odo Varren"], "LOC": "Lima", "ORG": []}}),
    "words and mentions.jsonl": jsonl({"tokens": WORDS, "ner": [{"name": m, "type": n} for m, n in FOUND]}),
    "doccano words.jsonl": jsonl({"text": TEXT, "tokens": WORDS, "tags": ["O"] * 4, "label": TRIPLES, "Comments": []}),
    "agreeing.jsonl": jsonl({"text": TEXT, "tokens": WORDS, "ner_tags": TAGS, "spans": SPANS}),
    "hipe.tsv": "TOKEN\tNE-COARSE-LIT\tNE-FINE-LIT\tMISC\n# hipe2022:document_id = a\n"
    "Odo\tB-PER\tB-PER.ind\t\nVarren\tI-PER\tI-PER.ind\t\nleft\tO\tO\t\nLima\tB-LOC\tB-LOC.town\tEndOfLine\n",
    "notes.tsv": "Odo\tB-PER\t\nVarren\tI-PER\t\nleft\tO\t\nLima\tB-LOC\tchecked\n",
    "notes first.tsv": "\tB-PER\tOdo\n\tI-PER\tVarren\n\tO\tleft\nchecked\tB-LOC\tLima\n",
    "speech.conll": "Odo B-PROPN B-PER\nVarren I-PROPN I-PER\nleft B-VERB O\nLima B-PROPN B-LOC\n",
    "stanza.conllu": conllu(
        ("1", "Odo", "ner=B-PER"),
        ("2", "Varren", "ner=E-PER"),
        ("3", "left", "ner=O"),
        ("4-5", "Lima", "ner=S-LOC"),
        ("4", "Li", "_"),
        ("5", "ma", "_"),
    ),
    "two layers.tsv": WEBANNO.replace("de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS", "webanno.custom.Mood")
    + "#Text=Odo\n1-1\t0-3\tOdo\tglad\t*[1]\tPER[1]\n\n#Text=Varren left Lima\n2-1\t4-10\tVarren\t_\t*[1]\tPER[1]\n"
    "2-2\t11-15\tleft\t_\t_\t_\n2-3\t16-20\tLima\t_\t*\tLOC\n",
    "cas.xml": XMI.format(
        text=TEXT,
        spans='<n:NamedEntity sofa="1" end="10" value="PER"/><n:NamedEntity sofa="1" begin="16" end="20" value="LOC"/>',
    ),
    "mae.xml": f'<Task><TEXT><![CDATA[{TEXT}]]></TEXT><TAGS><PER id="a" spans="0~10"/>'
    '<PLACE start="16" end="20" text="Lima" TYPE="LOC"/><LINK fromID="a"/></TAGS></Task>',
    "nlu.yml": "nlu:\n- synonym: Lima\n  examples: |\n    - LIM\n- intent: go\n  examples: |\n"
    '    - [Odo Varren](PER) left [Lima]{"entity": "LOC", "role": "from"}\n',
    "nlu.md": "## intent:go\n- [Odo Varren](PER) left [Lima](LOC:lima)\n\n## synonym:lima\n- LIM\n",
    "deid.xml": '<RECORD><TEXT><PHI TYPE="PER">Odo Varren</PHI> left <PHI TYPE="LOC">Lima</PHI></TEXT></RECORD>',
    "mentions.csv": f"text,mention,label\n{TEXT},Odo Varren,PER\n{TEXT},lima,LOC\n",
    "presidio with words.json": jsonl({"full_text": TEXT, "spans": SPANS, "tokens": WORDS, "tags": TAGS}),
    "presidio without words.json": jsonl({"full_text": TEXT, "spans": SPANS, "tokens": [], "tags": []}),
    "luis api.json": jsonl({"text": TEXT, "entities": renamed("startCharIndex", "endCharIndex", "entityName", 1)}),
    "google.json": jsonl(
        {
            "text": TEXT,
            "entities": [
                {"name": TEXT[s:e], "type": n, "mentions": [{"text": {"beginOffset": s}, "type": "PROPER"}]}
                | {"length": e - s}
                for s, e, n in TRIPLES
            ],
        }
    ),
    "inner type.json": jsonl(
        {"text": TEXT, "entities": [{"type": "span", "at": each} for each in renamed("start", "end", "type")]}
    ),
    "mentions as keys.jsonl": jsonl({"text": TEXT, "entities": [{m: n} for m, n in FOUND]}),
    "json in a string.jsonl": jsonl({"text": TEXT, "entities": json.dumps(SPANS)}),
    "relations.xmi": XMI.format(
        text=TEXT,
        spans='<c:Span end="10" kind="PER"/><c:Span begin="16" end="20" kind="LOC"/>'
        '<c:Relation begin="16" end="20" Governor="2" Dependent="3" kind="left"/>',
    ),
    "subtypes.xmi": XMI.format(
        text=TEXT, spans='<n:Person end="10" value="PER"/><n:Location begin="16" end="20" value="LOC"/>'
    ),
    "commented.md": "<!-- travel -->\n## intent:go\n- [Odo Varren](PER) left [Lima](LOC)\n",
    "titled.csv": f"Data;;;\n;;;\nText;Start;End;Type\n{TEXT};0;10;PER\n;16;20;LOC\n",
}


@pytest.mark.parametrize("name", SAME)
def test_each_tool_gives_the_same_document(save, name):
    assert [(each.text, mentions(each)) for each in read(save(name, SAME[name]))] == [(TEXT, FOUND)]


@pytest.mark.parametrize("name", [name for name in SAME if name != "two layers.tsv"])
def test_where_only_text_is_wanted_each_gives_its_text(save, name):
    found = read_documents(Source(path=save(name, SAME[name])), Findings(), labels=False)
    assert {each.text for each in found} == {TEXT}


@pytest.mark.parametrize(
    ("content", "texts", "found"),
    [
        ("서\tB-LC\n울\tI-LC\n \tO\n끝\tO\n\n네\tO\n.\tO\n", ["서울 끝", "네."], [("서울", "LC")]),
        ("서울 B-LC\n끝 O\n", ["서울 끝"], [("서울", "LC")]),
        ("A\tB-PER\nl\tI-PER\n \tO\nr\tO\n\nH\tO\ni\tO\n", ["Al r", "Hi"], [("Al", "PER")]),
        ("ไป\tO\nน่าน\tB-LOC\n \tO\nNew\tO\nDay\tO\n", ["ไปน่าน New Day"], [("น่าน", "LOC")]),
        ("ទៅ O\nភ្នំពេញ B-LOC\n", ["ទៅភ្នំពេញ"], [("ភ្នំពេញ", "LOC")]),
        (jsonl({"tokens": [*"서울에 가"], "tags": ["B-LC", "I-LC", *"OOO"]}), ["서울에 가"], [("서울", "LC")]),
        (jsonl({"tokens": ["Al", " ", "is", "in"], "tags": ["B-PER", *"OOO"]}), ["Al   is in"], [("Al", "PER")]),
        ("Al B-First Name\nis O\n", ["Al is"], [("Al", "First Name")]),
        ("a O\nBank B-ORG\nLima I-ORG B-LOC\n", ["a Bank Lima"], [("Bank Lima", "ORG"), ("Lima", "LOC")]),
        ("Al B-PER\n\n\ufeff# sent_id = 2\nis O\n\n\ufeffin O\n", ["Al", "is", "in"], [("Al", "PER")]),
        (
            "word,tag,line_id\nin,O,a\nLima,I-LOC,a\nOslo,I-LOC,b\nis,O,b\n",
            ["in Lima", "Oslo is"],
            [("Lima", "LOC"), ("Oslo", "LOC")],
        ),
        (
            conllu(
                ("1-2", "im", "_"),
                ("1", "in", "_"),
                ("2", "dem", "_"),
                ("3", "Harz", "NE=B-LOC|SpaceAfter=No"),
                ("3.1", "x", "_"),
                ("4", ".", "_"),
            ),
            ["im Harz."],
            [("Harz", "LOC")],
        ),
        (
            "#FORMAT=WebAnno TSV 3.2\n#T_SP=webanno.custom.Thing|kind\n\n#Text=🎉 Limatour\n1-1\t0-2\t🎉\t_\n"
            "1-2\t3-11\tLimatour\tA\\_B[1]|C[2]\n1-2.1\t3-7\tLima\tLOC\n",
            ["🎉 Limatour"],
            [("Limatour", "A_B"), ("Limatour", "C"), ("Lima", "LOC")],
        ),
        (
            "document,text,start,end,label\nd,Al is,0,2,PER\nd,in Lima,3,7,LOC\n",
            ["Al is", "in Lima"],
            [("Al", "PER"), ("Lima", "LOC")],
        ),
        (jsonl({"text": "🎉去东京吧", "label": [[3, 5, "LOC"]], "Comments": []}), ["🎉去东京吧"], [("东京", "LOC")]),
        (jsonl({"text": "🎉 Lima is", "label": [[3, 7, "LOC"]]}), ["🎉 Lima is"], [("Lima", "LOC")]),
        (jsonl({"text": "🎉 Lima is", "label": [[2, 6, "LOC"]], "Comments": []}), ["🎉 Lima is"], [("Lima", "LOC")]),
        (
            "<PER>Al</PER> is <ORG>Bank <LOC>Lima</LOC></ORG>\n\nHi\n",
            ["Al is Bank Lima", "Hi"],
            [("Al", "PER"), ("Bank Lima", "ORG"), ("Lima", "LOC")],
        ),
        ("in [city : Lima] now\n", ["in Lima now"], [("Lima", "city")]),
        ("in <START:city> Lima <END> now\n", ["in Lima now"], [("Lima", "city")]),
        (
            XMI.format(text="🎉去东京&#10;", spans='<n:NamedEntity begin="3" end="5" value="LOC"/>'),
            ["🎉去东京\n"],
            [("东京", "LOC")],
        ),
        ("7|t|Al\n7|a|is\n7\t0\t2\tAl\tPER\n\n7|t|Hi\n7|a|all\n", ["Al is", "Hi all"], [("Al", "PER")]),
        ("[CLS] O\nLi B-LOC\n##ma X\nis O\nin O\n[SEP] O\n", ["Lima is in"], [("Lima", "LOC")]),
        (jsonl({"tokens": ["▁in", "▁Li", "ma"], "tags": ["O", "B-LOC", "B-LOC"]}), ["in Lima"], [("Lima", "LOC")]),
        ('[Al][{"entity": "A"}, {"entity": "B"}] is\n', ["Al is"], [("Al", "A"), ("Al", "B")]),
        (
            XMI.format(text="a&#12;&#x1;Lima", spans='<c:Town begin="3" end="7"/>'),
            ["a\f\x01Lima"],
            [("Lima", "Town")],
        ),
        (
            "#FORMAT=WebAnno TSV 3.3\n#T_SP=webanno.custom.Town|\n\n"
            "#Text=in Lima\n1-1\t0-2\tin\t_\n1-2\t3-7\tLima\t*\n",
            ["in Lima"],
            [("Lima", "Town")],
        ),
        *(
            (
                f'<a><TEXT>in\r\nLima</TEXT><TAGS><LOC start="{start}" end="{start + 4}" text="Lima"/></TAGS></a>',
                [text],
                [("Lima", "LOC")],
            )
            for start, text in ((3, "in\nLima"), (4, "in\r\nLima"))
        ),
        (
            "TOKEN\tNE-COARSE-LIT\tMISC\nd'\tO\tNoSpaceAfter\nAl\tB-PER\tEndOfLine|NoSpaceAfter\n,\tO\t_\nis\tO\t_\n",
            ["d'Al, is"],
            [("Al", "PER")],
        ),
        (
            "nlu:\n- intent: go\n  examples: |\n    - [Al](first name) in [Lima](place.town:lima)\n",
            ["Al in Lima"],
            [("Al", "first name"), ("Lima", "place.town")],
        ),
        (
            jsonl(
                {
                    "text": TEXT,
                    "entities": [
                        {
                            "entity": "PER",
                            "startPos": 0,
                            "endPos": 9,
                            "children": [{"entity": "first", "startPos": 0, "endPos": 2, "children": []}],
                        }
                    ],
                }
            ),
            [TEXT],
            [("Odo Varren", "PER"), ("Odo", "first")],
        ),
        (
            jsonl({"text": "İzmir, 2031", "entities": [{"text": "izmir", "label": "A"}, {"text": 2031, "label": "B"}]}),
            ["İzmir, 2031"],
            [("İzmir", "A"), ("2031", "B")],
        ),
        (
            jsonl({"tokens": ["Al", "Ġis", "Ġin", "ĠLima"], "tags": [*"OOO", "B-LOC"]}),
            ["Al is in Lima"],
            [("Lima", "LOC")],
        ),
        (jsonl({"tokens": ["San", "Ġwann"], "tags": ["B-LOC", "I-LOC"]}), ["San Ġwann"], [("San Ġwann", "LOC")]),
        ("pain B-O\nfell O\n", ["pain fell"], [("pain", "O")]),
        ("post,word,tag\na,we,O\na,Al,PER\nb,Bo,PER\nb,is,O\n", ["we Al", "Bo is"], [("Al", "PER"), ("Bo", "PER")]),
        (
            task({"value": {"start": 2, "end": 6, "text": "Lima", "taxonomy": [["A", "B"]]}}, text="a\r\nLima"),
            ["a\r\nLima"],
            [("Lima", "A/B")],
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_the_text_is_as_it_was_written(save, content, texts, found):
    documents = read(save("data", content))
    assert ([each.text for each in documents], [m for each in documents for m in mentions(each)]) == (texts, found)


def tagged(*tags):
    return jsonl({"tokens": WORDS, "tags": list(tags)})


DOUBTFUL = [
    (tagged("PER", "PER", "Other", "LOC"), {"rename_tags": {"Other": "O"}}),
    ("Odo B-PER\nVarren I-PER\nleft 0\nLima B-LOC\n", {"rename_tags": {"0": "O"}}),
    ("Odo PER\nVarren PER\nleft none\nLima LOC\n", {"rename_tags": {"none": "O"}}),
    (tagged(*"1102"), {"tag_names": ["O", "PER", "LOC"]}),
    (jsonl({"tokens": WORDS, "tags": ["NNP", "NNP", "VBD", "NNP"], "bio": TAGS}), {"tags_field": "bio"}),
    (jsonl({"tokens": WORDS, "bio": TAGS}), {"tags_field": "bio"}),
    (jsonl({"text": TEXT, "marked": SPANS}), {"tags_field": "marked"}),
    (
        jsonl({"text": TEXT, "spans": SPANS[:1], "answer": "accept", "label": TRIPLES, "Comments": []}),
        {"tags_field": "label"},
    ),
    (jsonl({"text": TEXT, "entities": SPANS[:1], "label": TRIPLES, "Comments": []}), {"tags_field": "label"}),
    (jsonl({"text": TEXT, "spans": {"a": SPANS[:1], "b": SPANS}}), {"tags_field": "b"}),
    (jsonl({"text": TEXT, "entities": SPANS[:1], "spans": SPANS}), {"tags_field": "spans"}),
    (jsonl({"text": TEXT, "entities": [], "label": TRIPLES}), {"tags_field": "label"}),
    (
        jsonl({"text": TEXT, "tokens": WORDS, "ner_tags": ["O"] * 4, "spans": SPANS}),
        {"tags_field": "spans", "format": "spacy"},
    ),
    (jsonl({"tokens": WORDS, "ner_tags": ["O"] * 4, "labels": TAGS}), {"tags_field": "labels"}),
    (
        jsonl({"in": {"body": TEXT}, "job": {"done": {"entities": SPANS}}}),
        {"text_field": "in.body", "tags_field": "job.done.entities"},
    ),
    (
        jsonl({"text": TEXT, "entities": renamed("von", "bis", "art")}),
        {"span_fields": {"start": "von", "end": "bis", "label": "art"}},
    ),
    (jsonl({"train": [{"text": "Hi"}], "test": [{"text": TEXT, "entities": SPANS}]}), {"records_field": "test"}),
    ("Odo I-PER\nVarren I-PER\nleft I-O\nLima I-LOC\n", {"rename_tags": {"I-O": "O"}}),
    ("Odo B-np B-PER\nVarren I-np I-PER\nleft B-vv O\nLima B-np B-LOC\n", {"tag_columns": [3]}),
    ("Mot\tCatégorie\nOdo\tPER\nVarren\tPER\nleft\tO\nLima\tLOC\n", {"header": True}),
    ("Odo B-PER B-PER\nVarren I-PER I-PER\nleft O O\nLima B-LOC B-ORG\n", {"tag_columns": [2]}),
    (jsonl({"text": TEXT, "label": [[0, 2, "PER"], [3, 4, "LOC"]]}), {"offsets": "words"}),
    (jsonl({"text": f"Hi\r\n\r\n{TEXT}", "label": [[s + 4, e + 4, n] for s, e, n in TRIPLES]}), {"offsets": "lf"}),
    (
        jsonl({"text": f"{TEXT}.", "entities": [{"start_idx": s, "end_idx": e, "type": n} for s, e, n in TRIPLES]}),
        {"offsets": "exclusive"},
    ),
    (
        task(
            *({"value": each, "to_name": "title"} for each in REGIONS), title=TEXT, text="More to come soon, no doubt"
        ),
        {"text_field": "title"},
    ),
]


@pytest.mark.parametrize(("content", "options"), DOUBTFUL, ids=lambda value: str(value)[-40:])
def test_a_doubtful_file_is_refused_with_the_option_that_settles_it(save, content, options):
    path = save("data", content)
    with pytest.raises(DataError, match=f"(?s)data.*`{next(iter(options))}"):
        read(path)
    assert list(map(mentions, read(path, **options))) == [FOUND]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a", jsonl({"text": f"> {TEXT} by bus", "label": TRIPLES}), "would not if they were moved"),
        ("a", jsonl({"text": "🎉去东京吧", "label": [[3, 5, "LOC"]]}), "'京吧', or '东京' if an emoji counts as two"),
        ("a", jsonl({"text": "去东京吧", "labels": [[1, 2, "LOC", "东京"]]}), "looks inclusive"),
        ("a", tagged("O", "E-MAIL", "O", "O"), "bare_tags"),
        ("a", tagged("O", "S-CODE", "O", "O") + tagged("NAME", *"OOO"), "bare_tags"),
        ("a", task({"value": REGIONS[0]}, text="s3://bucket/letters/first.txt"), "address of a file"),
        ("a", task({"value": {"start": "0", "end": "0", "startOffset": 0, "endOffset": 3}}), "within a paragraph"),
        ("a", conllu(("1", "Odo", "Entity=(e1-person)")), "in a way that is not read"),
        ("a", "<doc>\n<s>Odo left</s>\n</doc>\n", "XML"),
        ("a", jsonl({"body": TEXT, "replies": [{"text": "Hi"}]}), "text_field"),
        ("a", "Odo I-PER\nleft I-O\n. O\n", "rename_tags"),
        ("a", jsonl({"source": TEXT, "job": "a"}), "`text_field: source`"),
        ("a", jsonl({"text": None, "entities": []}), "`text` is None"),
        ("a", jsonl({"text": TEXT, "entities": [{"text": "Lima", "label": "A", "a": "16", "b": "20"}]}), "span_fields"),
        (
            "a",
            jsonl({"text": TEXT, "entities": [{"text": "Oslo", "label": "A", "start": -1, "end": -1}]}),
            "leave them",
        ),
        ("a", jsonl([{"text": TEXT}, {"text": TEXT, "entities": [{"start": 0}]}]), r"a:1 \(record 2\)"),
        ("a", "nlu:\n- intent: go\n  examples: |\n    - [Al]{'entity': 'a'}\n", "a:4.*names no entity"),
        ("a", "\tB-PER\n\tI-PER\n\tO\n\tO\n", "word_column"),
        ("a", "<Odo:PER> left\nIt rains\n", "marked within the text"),
        ("a", '<!DOCTYPE a [<!ENTITY b "c">]><a><TEXT>&b;</TEXT><TAGS/></a>', "defines XML entities"),
        ("a", "<a><TEXT>Odo</TEXT>\n<TAGS></a>", "a:2: invalid XML"),
        (
            "a",
            jsonl({"text": TEXT, "ents": SPANS, "spans": {"x": []}}, {"text": TEXT, "ents": [], "spans": {"x": SPANS}}),
            "tags_field",
        ),
        ("a", "Odo/B-PER left/O Lima/B-LOC ./O\n", "attached to each word"),
        ("a", "TRAIN = [('Odo', {'entities': [(0, 3, 'PER')]})]\n", "Python literal"),
        ("a", "1\tOdo left\tnews\n2\tIt rains\tweather\n", "3 columns set apart by tabs"),
        ("a.jsonl", "Odo B-PER\nleft O\n", "ends in .jsonl, but it looks like conll"),
        ("a.csv", jsonl({"text": TEXT}), "format: jsonl"),
    ],
    ids=lambda value: value[-30:],
)
def test_what_cannot_be_read_is_refused_with_what_was_seen(save, name, content, message):
    with pytest.raises(DataError, match=message):
        read(save(name, content))


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a", jsonl({"text": "Die lange Limatour", "label": [[10, 14, "LOC"]]}), "cut words"),
        ("a", jsonl({"text": TEXT, "label": [[0, 10, 2]]}), "numbered label"),
        ("a.csv", f"text,named_entities\n{TEXT},Odo Varren\n", "unread field"),
        ("a", conllu(("1", "Odo", "_")), "no tags"),
        ("a.conll", "Odo\nleft\n", "no tags"),
        ("a", "Odo B-PER\nleft O\nre/Lima -\n", "unknown tag"),
        ("a", tagged("U-PER", *"---"), "unknown tag"),
        ("a", "Li B-LOC\n##ma I-LOC\nis O\n", "word pieces"),
        ("a", jsonl({"text": TEXT, "entities": [{"text": "Oslo", "label": "LOC"}]}), "mention not found"),
    ],
)
def test_what_may_be_meant_is_read_with_a_warning(save, name, content, kind):
    findings = Findings()
    assert len(read(save(name, content), findings)) == 1
    assert [(each.severity, each.kind) for each in findings] == [("warning", kind)]


def test_a_name_beats_the_suffix_which_beats_the_content(save):
    content = '{"text": O\nOdo B-PER\n'
    assert [each.text for each in read(save("a.conll", '{"\tO\nOdo\tB-PER\n'))] == ['{" Odo']
    assert [each.text for each in read(save("a.conll", content), format="text")] == content.splitlines()


def test_what_was_inferred_is_said_once_in_one_line(save, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("globalpointer_ner"), "handlers", [caplog.handler])
    monkeypatch.setattr(logging.getLogger("globalpointer_ner"), "propagate", False)
    caplog.set_level(logging.INFO, "globalpointer_ner")
    first, _ = (save(name, "1\tOdo\tB-PER\n2\tleft\tO\n") for name in ("a.tsv", "b.tsv"))
    read(tmp_path)
    assert caplog.messages == [f"{first}: CoNLL; words in column 2, IOB2 tags in column 3"]


@pytest.mark.parametrize(
    "content",
    [
        "Die S-Bahn hält in Bonn\nDie U-Bahn fährt nach Ulm\n",
        "Odo Varren, Lima, B-12\nAl Sand, Oslo, I-95\n",
        "Henry O\nVitamin B-12\n",
        "Odo Varren B-NEG\nAl Sand O\n",
        "Odo Varren\tO\nAl Sand\tB-POS\n",
        "<b>Odo</b><i>left</i>\n[Lima](city)\n",
    ],
)
def test_where_only_text_is_wanted_none_is_dropped(save, content):
    found = read_documents(Source(path=save("a.txt", content)), Findings(), labels=False)
    assert [each.text for each in found] == content.splitlines()


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.csv", "who,text,room\nAl,see you there,B-12\nOdo,on my way,O\n", ["see you there", "on my way"]),
        ("a.csv", "text,start,end,label\nyes,0.0,1.5,A\nno,1.5,2.0,B\nyes,2.0,3.5,A\n", ["yes", "no", "yes"]),
        ("a.jsonl", '{"text": null}\n{"text": NaN}\n{"text": "Al", "tokens": ["x"], "tags": [7]}\n', ["", "", "Al"]),
        ("a.txt", "Odo B-PER\nleft O\n\nAl B-PER\n", ["Odo left", "Al"]),
    ],
)
def test_where_only_text_is_wanted_every_row_is_kept(save, name, content, texts):
    assert [each.text for each in read_documents(Source(path=save(name, content)), Findings(), labels=False)] == texts


def test_doccano_members_are_one_corpus_however_they_are_given(save, tmp_path):
    records = [{"id": n, "text": TEXT + "." * n, "label": [], "Comments": []} for n in range(3)]
    files = [
        save(f"{n}.jsonl", jsonl(*records[:n], records[n] | {"label": TRIPLES}, *records[n + 1 :])) for n in (0, 1)
    ]
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        for file in files:
            archive.write(file, file.name)
    for paths in ([tmp_path / "export.zip"], [tmp_path / "*.jsonl"], files):
        found = read_labelled([Source(path=path) for path in paths], Findings())
        assert list(map(mentions, found)) == [FOUND, FOUND, []]
    assert read(tmp_path / "export.zip")[1].location == f"{tmp_path}/export.zip/1.jsonl:2"


@pytest.mark.parametrize("sign", [{"Comments": []}, {}])
def test_texts_that_no_doccano_member_opened_are_unlabelled(save, sign):
    def export(name, done):
        records = [{"id": n, "text": f"{TEXT} {n}", "label": TRIPLES * (n in done), **sign} for n in range(60)]
        return Source(path=save(name, jsonl(*records)))

    members = [export("a.jsonl", range(10)), export("b.jsonl", range(10, 20)), export("idle.jsonl", ())]
    assert list(map(mentions, read_labelled(members, Findings()))) == [FOUND] * 20
    splits = read_splits(Data(train=members, dev=[save("dev", jsonl({"text": "Hi", "entities": []}))]), Findings())
    assert list(map(mentions, splits.train)) == [FOUND] * 20
    assert [each.entities is None for each in read(members[0].path)] == [False] * 10 + [True] * 50
    assert all(each.entities is not None for each in read(members[0].path, keep_empty=True))
    apart = [export("c.jsonl", range(10)), export("d.jsonl", range(50, 60))]
    assert list(map(mentions, read_labelled(apart, Findings()))) == [FOUND] * 20
    sparse = export("sparse.jsonl", (0, 15, 30, 45))
    assert len(read_labelled([sparse], Findings())) == 60


def test_what_nobody_accepted_is_not_a_label(save):
    def attempt(regions):
        return [{"result": [{"value": each} for each in regions]}]

    path = save(
        "a",
        jsonl(
            {"data": {"text": TEXT}, "predictions": attempt(REGIONS)},
            {"data": {"text": TEXT}, "predictions": attempt(REGIONS), "annotations": attempt(REGIONS[:1])},
            {"fields": {"text": TEXT}, "responses": {"ner": [{"value": SPANS}]}, "status": "pending"},
        ),
    )
    assert [each.entities and mentions(each) for each in read(path)] == [None, FOUND[:1], None]
    assert list(map(mentions, read_labelled([Source(path=path)], Findings(), predictions=True))) == [FOUND] * 2
    assert list(map(mentions, read(path, tags_field="predictions"))) == [FOUND, FOUND, []]


@pytest.mark.parametrize(
    "name",
    [
        "groups.jsonl",
        "misc.conllu",
        "inception.tsv",
        "attribute.json",
        "argilla.json",
        "hipe.tsv",
        "cas.xml",
        "lengths.csv",
    ],
)
def test_a_misspelt_tags_field_is_refused(save, name):
    with pytest.raises(DataError, match="nothing here is named `entites`"):
        read(save(name, SAME[name]), tags_field="entites")


def test_a_tags_field_is_never_passed_over_in_silence(save):
    findings = Findings()
    read(save("a.conll", "Odo B-PER\nleft O\n"), findings, tags_field="ner")
    assert [(each.severity, each.kind) for each in findings] == [("warning", "no fields")]
    table = save("a.csv", f"text,start,end,label,Fine\n{TEXT},16,20,LOC,town\n")
    assert list(map(mentions, read(table, tags_field="Fine"))) == [[("Lima", "town")]]


def test_a_misspelt_span_field_is_refused(save):
    with pytest.raises(DataError, match=r"(?s)no `strt`.*`start`"):
        read(save("a", jsonl({"text": TEXT, "entities": SPANS})), span_fields={"start": "strt"})


def test_special_tokens_need_no_named_tags(save):
    path = save("a", jsonl({"tokens": ["[CLS]", "Li", "##ma", "is", "[SEP]"], "labels": [-100, 1, -100, 0, -100]}))
    assert list(map(mentions, read(path, tag_names=["O", "B-LOC"]))) == [[("Lima", "LOC")]]


def test_an_azure_project_has_its_texts_in_files_beside_it(save, tmp_path):
    def project(location):
        labels = [{"category": label, "offset": start + 3, "length": end - start} for start, end, label in TRIPLES]
        regions = [{"regionOffset": 0, "regionLength": 23, "labels": labels}]
        assets = {"entities": [{"category": "PER"}], "documents": [{"location": location, "entities": regions}]}
        return json.dumps({"projectFileVersion": "2022-05-01", "stringIndexType": "Utf16CodeUnit", "assets": assets})

    save("a.txt", f"🎉 {TEXT}")
    assert [(each.id, mentions(each)) for each in read(save("labels.json", project("a.txt")))] == [("a.txt", FOUND)]
    (tmp_path / "inner").mkdir()
    for location in ("a.txt", "../a.txt"):
        with pytest.raises(DataError, match="is not beside this file"):
            read(save("inner/labels.json", project(location)))


def test_a_rasa_folder_may_hold_stories_and_lookup_tables(save, tmp_path):
    save("nlu.yml", SAME["nlu.yml"])
    save("towns.yml", "nlu:\n- lookup: town\n  examples: |\n    - Lima\n")
    save("stories.yml", "stories:\n- story: trip\n  steps:\n  - intent: go\n")
    assert list(map(mentions, read(tmp_path))) == [FOUND]


@pytest.mark.parametrize(
    ("content", "fields"),
    [
        ("7|t|Lima\n7\t0\t4\tLima\tLOC\tQ2868\n", {"kb_id": "Q2868"}),
        (
            XMI.format(text="Lima", spans='<n:NamedEntity end="4" value="LOC" identifier="Q2868"/>'),
            {"identifier": "Q2868"},
        ),
        (f"{WEBANNO}#Text=Lima\n1-1\t0-4\tLima\tNNP\tQ2868\tLOC\t\n", {"identifier": "Q2868"}),
    ],
)
def test_an_entity_keeps_its_link(save, content, fields):
    assert read(save("a", content))[0].entity_fields == {(0, 4, "LOC"): fields}


def test_webanno_features_follow_entities_that_are_stacked_or_cross_sentences(save):
    content = (
        f"{WEBANNO}#Text=Lima\n1-1\t0-4\tLima\tNNP\tLima\\_FC[1]|*[2]|Q2868[3]\tORG[1]|PER[2]|LOC[3]\t\n\n"
        "#Text=FC\n2-1\t5-7\tFC\tNNP\tLima\\_FC[1]\tORG[1]\t\n"
    )
    (document,) = read(save("a", content))
    assert len(document.spans) == 3
    assert document.entity_fields == {(0, 7, "ORG"): {"identifier": "Lima_FC"}, (0, 4, "LOC"): {"identifier": "Q2868"}}


def test_a_column_that_differs_between_the_rows_of_a_text_belongs_to_its_entities(save):
    rows = [f"{TEXT},0,10,PER,,news", f"{TEXT},16,20,LOC,Q2868,news", "Oslo,0,4,LOC,Q585,blog"]
    first, second = read(save("a.csv", "\n".join(["text,start,end,label,kb_id,genre", *rows])))
    assert (first.extra, first.entity_fields) == ({"genre": "news"}, {(16, 20, "LOC"): {"kb_id": "Q2868"}})
    assert (second.extra, second.entity_fields) == ({"genre": "blog"}, {(0, 4, "LOC"): {"kb_id": "Q585"}})


@pytest.mark.parametrize(
    ("name", "written"), [("entity", "entity"), ("text", "original_text"), ("label", "original_label")]
)
def test_an_entity_field_that_is_named_like_its_mention_or_label_is_read_back(tmp_path, name, written):
    document = Document("Lima", (Span(0, 4, "LOC"),), entity_fields={(0, 4, "LOC"): {name: "capital"}})
    write_documents([document], "jsonl", tmp_path / "a", Findings())
    (found,) = read(tmp_path / "a")
    assert (found.entities, found.entity_fields) == (document.entities, {(0, 4, "LOC"): {written: "capital"}})


def test_predictions_are_read_beside_the_gold_that_they_kept(save):
    predicted = [SPANS[0] | {"score": 0.9}]
    path = save("a", jsonl(*({"text": TEXT, "entities": each, "spans": SPANS} for each in ([], predicted))))
    assert list(map(mentions, read(path))) == [[], FOUND[:1]]


def test_doccano_is_written_in_utf16_units_and_read_back(tmp_path):
    written = Document("🎉去东京𠮷吧", (Span(2, 5, "LOC"),))
    write_documents([written], "doccano", tmp_path / "a", Findings())
    ((start, end, _),) = json.loads((tmp_path / "a").read_bytes())["label"]
    assert written.text.encode("utf-16-le")[2 * start : 2 * end].decode("utf-16-le") == "东京𠮷"
    assert read(tmp_path / "a")[0].entities == written.entities


def test_binary_answers_are_joined_and_stay_incomplete(save, tmp_path):
    answers = zip([*SPANS, {"start": 11, "end": 15, "label": "X"}], ["accept", "accept", "reject"], strict=True)
    path = save("a", jsonl(*({"text": TEXT, "spans": [s], "_view_id": "ner", "answer": a} for s, a in answers)))
    write_documents(read(path), "jsonl", tmp_path / "b", Findings())
    assert [(mentions(each), each.complete) for each in read(tmp_path / "b")] == [(FOUND, False)]


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("comments.tsv", [2, 5]),
        ("misc.conllu", [1, 4]),
        ("inception.tsv", [7, 10]),
        ("corpus.txt", [3, 4]),
        ("titled.csv", [4, 5]),
    ],
)
def test_an_entity_knows_its_own_line(save, name, lines):
    (document,) = read(path := save(name, SAME[name]))
    assert [document.location_of(span) for span in document.spans] == [f"{path}:{line}" for line in lines]


def test_brat_gives_an_entity_its_line_and_any_other_span_that_of_the_text(save):
    text, marks = save("a.txt", "\ufeffAl\nin Lima"), save("a.ann", "\nT1\tPER 1 3\tAl\n")
    (document,) = read(text)
    assert mentions(document) == [("Al", "PER")]
    assert [document.location_of(span) for span in (*document.spans, Span(6, 10, "X"))] == [f"{marks}:2", f"{text}:2"]

import json
import logging
import re
import shutil

import pytest

from globalpointer_ner import Entity, Recognizer
from globalpointer_ner.server import Limits, create_app

from support.corpus import ROOT
from support.serving import Echo, app_server, client, file_server

EXPORT = ROOT / "tests/stored/v1/export"
LABELS = '<Label value="PER"/><Label value="LOC"/>'


class Names(Echo):
    def __init__(self):
        super().__init__(["PER", "LOC"])

    def entities(self, text):
        kinds = {"Ann": ("PER", 0.9), "Oslo": ("LOC", 0.6)}
        return [Entity(*m.span(), kinds[m[0]][0], m[0], kinds[m[0]][1]) for m in re.finditer("Ann|Oslo", text)]


def config(labels=LABELS, text='value="$body"', more=""):
    return f'<View><Labels name="ner" toName="doc">{labels}</Labels><View><Text name="doc" {text}/></View>{more}</View>'


def predict(http, label_config, *data, **more):
    tasks = [{"id": number, "data": each} for number, each in enumerate(data)]
    return http.post("/label-studio/predict", json={"tasks": tasks, "label_config": label_config, **more})


def marks(reply):
    assert reply.status_code == 200, reply.text
    return [
        [(r["from_name"], r["to_name"], r["value"]["text"], *r["value"]["labels"]) for r in each["result"]]
        for each in reply.json()["results"]
    ]


@pytest.fixture(scope="module")
def http():
    with app_server(create_app(Names(), Limits(max_bytes=5000, max_texts=6))) as address, client(address) as http:
        yield http


@pytest.fixture
def log(monkeypatch, caplog):
    """All that any logger says, at any level."""
    monkeypatch.setattr(logging.getLogger("globalpointer_ner"), "propagate", True)
    caplog.set_level(logging.DEBUG)
    return caplog


def test_every_task_gets_one_result_in_order_with_offsets_in_code_points(http, log):
    data = [
        {"body": "🎉\r\nAnn in Oslo", "text": "Ann"},
        {"body": ""},
        {"text": "Ann"},
        {"body": None},
        None,
        {"body": "\ud83c Ann"},
    ]
    body = json.dumps({"tasks": [{"data": each} for each in data], "label_config": config()})
    results = http.post("/label-studio/predict", content=body).json()["results"]
    assert [[(r["value"]["start"], r["value"]["end"]) for r in each["result"]] for each in results] == [
        [(3, 6), (10, 14)], [], [], [], [], [(2, 5)],
    ]  # fmt: skip
    assert results[0]["score"] == 0.6 and "3 of 6 tasks have no text in 'body'" in log.text


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ('<Label value="per"/><Label value="Loc"/>', ["per", "Loc"]),
        ('<Label value="Person" alias="PER"/><Label value="LOC" alias="L"/>', ["PER", "L"]),
        ('<Label value="PER"/><Label value="Name" predicted_values="PER, LOC"/>', ["Name", "Name"]),
        ('<Label value="per"/><Label value="PER"/><Label value="DATE"/>', ["PER"]),
    ],
)
def test_labels_are_named_as_the_config_names_them(http, labels, expected):
    (found,) = marks(predict(http, config(labels), {"body": "Ann in Oslo"}))
    assert [label for *_, label in found] == expected


def test_several_tags_and_nested_fields_each_get_their_own_regions(http):
    more = f"""
        <Labels name="places" toName="doc">{LABELS}</Labels><Text name="subject" value="$mail.lines[1]"/>
        <Labels name="open" toName="subject" value="$labels"/><Choices name="mood" toName="doc"/>"""
    reply = predict(
        http, config('<Label value="PER"/>', more=more), {"body": "Ann in Oslo", "mail": {"lines": ["Ann", "Oslo"]}}
    )
    assert marks(reply) == [
        [("ner", "doc", "Ann", "PER"), ("places", "doc", "Oslo", "LOC"), ("open", "subject", "Oslo", "LOC")]
    ]
    assert len({region["id"] for region in reply.json()["results"][0]["result"]}) == 3


def test_a_request_without_a_config_has_its_projects_or_the_templates(http):
    assert http.post("/label-studio/setup", json={"project": "7.1", "schema": config()}).status_code == 200
    task = {"body": "Ann", "text": "Oslo"}
    assert marks(predict(http, None, task, project="7.1")) == [[("ner", "doc", "Ann", "PER")]]
    assert marks(predict(http, None, task, project="8.1")) == [[("label", "text", "Oslo", "LOC")]]


def test_a_label_that_the_config_lacks_is_logged_once_and_lacking_all_is_refused(http, log):
    for _ in range(2):
        assert http.post(
            "/label-studio/setup", json={"project": "2", "schema": config('<Label value="PER"/>')}
        ).is_success
    assert len({id(record) for record in log.records if "lacks LOC" in record.getMessage()}) == 1
    reply = http.post("/label-studio/setup", json={"schema": config('<Label value="Person"/>')})
    assert reply.status_code == 422 and "predicted_values" in reply.text and "none of the labels PER, LOC" in log.text


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ("<View>", "is not XML"),
        ("<View></View>", "no <Labels>"),
        (config().replace("<Text", "<HyperText"), "<Text>"),
        (config(text='value="$body" valueType="url"'), "fetches none"),
        (config(text='value="Title: $body"'), "one field"),
        (config(more='<Labels name="more" toName="doc"/>' * 20), "over 20"),
        ('<!DOCTYPE View [<!ENTITY a "PER">]>' + config('<Label value="&a;"/>'), "DOCTYPE"),
    ],
    ids=range(7),
)
def test_a_config_that_cannot_be_served_is_refused_with_the_reason(http, bad, words):
    for reply in (http.post("/label-studio/setup", json={"schema": bad}), predict(http, bad, {"body": "Ann"})):
        assert reply.status_code == 422 and words in reply.json()["detail"]


def test_no_address_is_fetched_and_no_secret_is_logged_or_returned(http, log):
    asked = []
    with file_server(asked.append) as address:
        secrets = {"hostname": address, "access_token": "s3cret", "params": {"password": "s3cret"}}
        external = f'<!DOCTYPE View [<!ENTITY a SYSTEM "{address}/a">]>{config(more="&a;")}'
        replies = [
            http.post("/label-studio/setup", json={"schema": each, **secrets}) for each in (config(), external, 1)
        ]
        replies += [predict(http, config(), {"body": f"{address}/Ann"}, **secrets)]
        replies += [http.post("/label-studio/predict", json=secrets)]
    assert [reply.status_code for reply in replies] == [200, 422, 422, 200, 422]
    assert asked == [] and "DOCTYPE" in log.text and "s3cret" not in log.text + "".join(r.text for r in replies)


def test_the_servers_limits_apply(http):
    assert predict(http, config(), *[{}] * 7).status_code == 413
    assert predict(http, config(), {"body": "a" * 5000}).status_code == 413
    assert http.post("/label-studio/setup", json={"schema": " " * 5000}).status_code == 413


def test_the_version_follows_the_model_and_not_its_folder(tmp_path):
    def version(folder):
        with app_server(create_app(Recognizer.load(folder))) as address, client(address) as http:
            replies = [http.get("/label-studio/health").json(), http.post("/label-studio/setup", json={}).json()]
            replies += predict(http, config(), {"body": "Ann"}).json()["results"]
            (only,) = http.get("/label-studio/versions").json()["versions"]
        assert {reply["model_version"] for reply in replies} == {only}
        return only

    onnx = pytest.importorskip("onnx")
    copy = shutil.copytree(EXPORT, tmp_path / "copy")
    assert version(copy) == version(EXPORT)
    graph = onnx.load(str(copy / "model.onnx"))
    weights = max(graph.graph.initializer, key=lambda each: len(each.raw_data))
    weights.raw_data = bytes(len(weights.raw_data))
    onnx.save(graph, str(copy / "model.onnx"))
    assert version(copy) != version(EXPORT)


def test_label_studios_own_validator_accepts_the_predictions(http):
    interface = pytest.importorskip("label_studio_sdk.label_interface", reason="needs label-studio-sdk")
    for labels in (LABELS, '<Label value="Person" alias="P" predicted_values="PER"/>'):
        validator = interface.LabelInterface(config(labels))
        full, empty = predict(http, config(labels), {"body": "🎉 Ann in Oslo"}, {"body": "nobody"}).json()["results"]
        assert [validator.validate_prediction(each, return_errors=True) for each in (full, empty)] == [[], []]
        full["result"][0]["value"]["labels"] = ["DATE"]
        assert not validator.validate_prediction(full)

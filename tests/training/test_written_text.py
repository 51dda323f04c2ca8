"""A model that was trained on tidy sentences alone, on text as people write it."""

import pytest

from globalpointer_ner import Recognizer
from globalpointer_ner.config.schema import Model
from globalpointer_ner.errors import ConfigError
from globalpointer_ner.storage.model_folder import ModelSettings, Splitting
from globalpointer_ner.training.planning.start_from import carry_over

from support.corpus import PEOPLE, ROOT, toy_documents


@pytest.fixture(scope="module")
def recognizer(model):
    return Recognizer.load(model)


@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_entities_are_found_in_one_case(recognizer, case):
    documents = toy_documents(30, seed=5)
    found = recognizer.predict([case(each.text) for each in documents])
    assert [{entity.key for entity in own} for own in found] == [{s.key for s in each.spans} for each in documents]


@pytest.mark.parametrize("gap", ["\n", "\n\n", "\t", "</td><td>"])
def test_listed_names_are_found(recognizer, gap):
    (found,) = recognizer.predict([gap.join(PEOPLE)])
    assert [(entity.text, entity.label) for entity in found] == [(name, "PER") for name in PEOPLE]


@pytest.mark.parametrize("name", ["Mira\nVoss", "Mira&nbsp;Voss"])
def test_a_name_is_whole_across_a_margin_or_a_reference(recognizer, name):
    assert [entity.text for entity in recognizer.predict([f"we met {name} today ."])[0]] == [name]


def test_names_in_attributes_are_found_and_the_shown_text_reads_as_without_them(recognizer):
    text = '<p>we met <a title="Mira&nbsp;Voss left Oslo .">Ann</a> today .<img alt="we met Kai today ."></p>'
    _, found, (plain,) = recognizer.predict(["<b>a</b>", text, "<p>we met <a>Ann</a> today .</p>"])
    names = ["Mira&nbsp;Voss", "Oslo", "Ann", "Kai"]
    assert [(entity.start, entity.text) for entity in found] == [(text.index(name), name) for name in names]
    assert found[2].score == pytest.approx(plain.score, abs=1e-5)


def test_a_model_of_an_earlier_format_still_reads_only_the_shown_text():
    stored = Recognizer.load(ROOT / "tests/stored/v3/model")
    (found,) = stored.predict(['<img alt="we met Kai today .">we met Ann today .'])
    assert [entity.text for entity in found] == ["Ann"]


def settings(decoding, nesting=None, **splitting):
    sharing = None if nesting is None else []
    return ModelSettings(
        labels=["LOC", "ORG"], decoding=decoding, nesting=nesting, sharing=sharing, splitting=Splitting(**splitting)
    )


@pytest.mark.parametrize(
    ("earlier", "fitted", "nesting"),
    [
        (settings("nested", {"ORG": ["LOC"]}), settings("nested", {"ORG": ["ORG"]}), {"ORG": ["LOC", "ORG"]}),
        (settings("nested", {"ORG": ["LOC"]}), settings("flat"), {"ORG": ["LOC"]}),
        (settings("flat"), settings("nested", {"ORG": ["LOC"]}), {"ORG": ["LOC"]}),
        (settings("nested"), settings("nested", {"ORG": ["LOC"]}), None),
    ],
)
def test_a_model_that_is_trained_on_keeps_its_nestings(earlier, fitted, nesting):
    assert carry_over(earlier, fitted, Model()).nesting == nesting


def test_a_model_that_is_trained_on_keeps_its_way_of_reading():
    plain, seeing = settings("flat"), settings("flat", breaks=True, blocks=True, markup=True)
    assert carry_over(plain, seeing, Model()).splitting == plain.splitting
    with pytest.raises(ConfigError, match="cannot change"):
        carry_over(seeing, plain, Model(breaks=False))

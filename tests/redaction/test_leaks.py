import re

import pytest
from scipy.special import expit
from scipy.stats import binomtest

from globalpointer_ner import Document, Entity, Recognizer, Span, redact
from globalpointer_ner.storage.model_folder import Calibration
from globalpointer_ner.taggers.combining import TaggerList
from globalpointer_ner.taggers.loading import load_tagger
from globalpointer_ner.taggers.protocol import Tagger

from support.corpus import ROOT, write_jsonl
from support.running import gpner, logs_to, train
from support.taggers import tagger_file


def labelled(text, *names):
    return Document(text, tuple(Span(*match.span(), "PER") for name in names for match in re.finditer(name, text)))


class Scored(Tagger):
    """Gives a name the score that stands after it."""

    labels = ("PER",)

    def tag(self, documents, *, threshold=None):
        for document in documents:
            name, score = document.text.split()
            yield [Entity(0, len(name), "PER", name, float(score))] * (float(score) > threshold["PER"])


def scored(*scores):
    return [labelled(f"Voss {score}", "Voss") for score in scores]


def test_the_report_counts_mentions_with_any_letter_left_and_quotes_none(tmp_path, people):
    documents = [
        labelled("Mira Voss left Oslo for good", "Mira Voss"),
        labelled("Kai Voss met Mira Voss", "Kai Voss", "Mira Voss"),
        labelled("<p>Tomas <b>Berg</b></p> saw Lena", "Tomas <b>Berg", "Lena"),
    ]
    data = write_jsonl(tmp_path / "gold.jsonl", documents)

    report = gpner("redact", "--model", people, "--data", data, "--label", "PER", "--json").json()["report"]
    shown = gpner("redact", "--model", people, "--data", data)

    assert report["leaks"] == [
        {"location": f"{data}:2", "label": "PER", "start": 0, "end": 8},
        {"location": f"{data}:3", "label": "PER", "start": 29, "end": 33},
    ]
    assert report["leaking_documents"] == [f"{data}:2", f"{data}:3"]
    assert report["leak_interval"] == pytest.approx(tuple(binomtest(2, 5).proportion_ci()))
    assert (report["leak_rate"], report["hidden_words"], report["other_words"]) == (0.4, 0, 6)
    assert "Mentions that leak: 2 of 5 (40.00%" in shown.out
    assert "Other words hidden: 1 of 6" in shown.out
    assert not re.search("Voss|Kai|Lena", shown.out + shown.err)


def test_repeats_of_one_name_do_not_narrow_the_interval(people):
    report = redact(people, data=[labelled("Mira Voss, " * 400, "Mira Voss")]).report

    assert report.mentions == 400
    assert report.leak_interval == pytest.approx((0, 0.975))


def test_a_fault_in_the_labelled_data_is_not_quoted(tmp_path, people):
    record = {"text": "Mira Voss", "entities": [{"start": 0, "end": 3, "label": "PER", "text": "Voss"}]}

    result = gpner("redact", "--model", people, "--data", write_jsonl(tmp_path / "gold.jsonl", [record]))

    result.refused("gold.jsonl:1")
    assert not re.search("Voss|Mir", result.err)


@pytest.mark.parametrize(
    ("scores", "recall", "threshold", "warning"),
    [
        ([0.9] * 80 + [0.25] * 20, 0.9, 0.2, ""),
        ([0.9] * 8 + [0.015] * 2, 0.9, 0.01, "too small to support a recall of 0.9: that takes 36"),
        ([0.9] * 10, 0.9, 0.05, "too small"),
        ([0.9] * 37 + [0.0001] * 3, 0.9, 0.05, "may be as low as 0.796"),
        ([0.015] * 30 + [0.0001] * 10, 0.9, 0.01, "No threshold gives a recall of 0.9. The best is 0.750"),
    ],
)
def test_a_wanted_recall_chooses_the_threshold_and_says_what_the_data_supports(
    caplog, scores, recall, threshold, warning
):
    with logs_to(caplog):
        redaction = redact(Scored(), data=scored(*scores), recall=recall)

    assert redaction.thresholds == {"PER": threshold}
    assert warning in caplog.text if warning else not caplog.text


def test_the_chosen_threshold_is_the_one_that_redacts(tmp_path):
    (tmp_path / "a.txt").write_text("Berg 0.012")

    def copy(**settings):
        return redact(Scored(), tmp_path / "a.txt", tmp_path / "out", **settings).files[0].read_text()

    assert copy() == "Berg 0.012"
    assert copy(recall=0.9, data=scored(0.015)) == "[PER 1] 0.012"


def test_the_recall_is_never_measured_on_the_training_text(tmp_path, encoder):
    run = train(tmp_path, encoder, {"data.dev": [], "data.dev_share": 0})
    gpner("redact", "--recall", "0.99", "--model", run).refused("dev data", "--data")


def test_without_data_the_recall_is_measured_on_the_runs_dev(run):
    arguments = ("redact", "--recall", "0.99", "--json")

    on_dev = gpner(*arguments, "--model", run)

    assert on_dev.json() == gpner(*arguments, "--model", run / "model", "--data", run.parent / "dev.jsonl").json()
    assert "too small" in on_dev.err


@pytest.mark.parametrize(("scale", "expected"), [(1.0, 0.05), (0.2, expit(0.2 * -9 + 0.5))])
def test_a_flat_calibration_raises_the_default_threshold_also_behind_a_word_list(tmp_path, scale, expected):
    stored = Recognizer.load(ROOT / "tests/stored/v1/export")
    settings = stored.settings.model_copy(update={"calibration": Calibration(scale=scale, shift=0.5)})
    model = Recognizer(settings, stored.tokenizer, stored.backend)
    words = load_tagger(tagger_file(tmp_path, "- words: {PER: [Kai]}"))
    data = [Document("Ann left", (Span(0, 3, "PER"),))]

    for tagger in (model, TaggerList([*words.taggers, model])):
        assert redact(tagger, data=data, labels="PER").thresholds == {"PER": pytest.approx(expected, abs=0.001)}


def test_little_data_never_raises_the_threshold_above_the_taggers_own():
    class Cautious(Scored):
        thresholds = property(lambda self: {"PER": 0.02})

    assert redact(Cautious(), data=scored(0.9, 0.9), recall=0.9).thresholds == {"PER": 0.02}

import numpy as np
import pytest

from globalpointer_ner.documents import Span
from globalpointer_ner.evaluation.agreement import agreement, probe_accuracy

from support.corpus import toy_documents, write_jsonl
from support.running import gpner

A, B = Span(0, 1, "A"), Span(2, 3, "B")


def test_units_agree_on_counts_of_each_label_wherever_they_stand():
    assert agreement([[A, B], [A], [A], []], [[B, Span(5, 9, "A")], [B], [A, A], []]) == (0.5, 1 / 3)


def test_predicting_nothing_cannot_win():
    assert agreement([[], []], [[], []]) == (1, 0)


@pytest.mark.parametrize(("distance", "expected"), [(0, 1 / 3), (5, 1)])
def test_the_probe_is_at_chance_only_when_the_language_is_gone(distance, expected):
    generator = np.random.default_rng(0)
    states = [[generator.normal(distance * n, 1, (20 + 9 * n, 8)) for _ in range(80)] for n in range(3)]
    assert probe_accuracy(states) == pytest.approx(expected, abs=0.04)


@pytest.fixture
def sides(tmp_path):
    return [f"{name}={write_jsonl(tmp_path / name, toy_documents(30, 3, name))}" for name in ("en", "de")]


def test_the_command_reports_agreement_ceiling_f1_probe_and_worst_pairs(model, sides, tmp_path):
    changed = toy_documents(30, 3)
    changed[4] = next(each for each in changed if len(each.spans) == 3 != len(changed[4].spans))
    other = write_jsonl(tmp_path / "changed", changed)

    result = gpner("agreement", "--model", model, sides[0], f"xx={other}", sides[1], "--json").json()

    own = result["languages"]["xx"]
    assert (own["agreement"], own["gold_agreement"], own["f1"]) == (29 / 30, 29 / 30, 1)
    assert result["languages"]["de"]["gold_agreement"] == 1 and result["probe_chance"] == 1 / 3
    assert 0 <= result["probe_accuracy"] <= 1
    assert f"{other}:5" in gpner("agreement", "--model", model, sides[0], f"xx={other}").out


def test_plain_text_has_agreement_but_no_gold(model, tmp_path):
    (tmp_path / "a.txt").write_text("we met Ann today .\n\n")
    own = gpner("agreement", "--model", model, f"en={tmp_path}/a.txt", f"de={tmp_path}/a.txt", "--json").json()
    assert (own["languages"]["de"]["agreement"], own["languages"]["de"]["f1"]) == (1, None)


def test_bad_translations_are_refused(model, sides, tmp_path):
    (tmp_path / "short").write_text("eins\n")
    (tmp_path / "empty").touch()
    gpner("agreement", "--model", model, sides[0]).refused("two languages")
    gpner("agreement", "--model", model, sides[0], tmp_path / "de").refused("a language of its own")
    gpner("agreement", "--model", model, sides[0], f"de={tmp_path}/short").refused("unequal", "30 in", "1 in")
    gpner("agreement", "--model", model, sides[0], f"de={tmp_path}/empty").refused("no text for `de`")

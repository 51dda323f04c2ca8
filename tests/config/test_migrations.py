"""Configs that name a setting which is gone."""

import pytest

from globalpointer_ner.config import load_config

from support.running import logs_to


def opened(tmp_path, caplog, text):
    (tmp_path / "old.yaml").write_text("data: {train: a, language: en, parallel: [{en: b, de: c}]}\n" + text)
    caplog.clear()
    with logs_to(caplog):
        return load_config(tmp_path / "old.yaml")


@pytest.mark.parametrize(
    ("section", "key", "usual", "other"),
    [
        ("distillation", "targets", "scores", "tags"),
        ("rdrop", "share", 0.5, 0.2),
        ("rdrop", "target", "null", 0.2),
        ("vat", "dropout", "true", "false"),
        ("translation_consistency", "statistic", "spans", "counts"),
        ("adversary", "relative", "true", "false"),
    ],
)
def test_a_removed_setting_opens_and_warns_if_it_had_an_effect(tmp_path, caplog, section, key, usual, other):
    kept = "teacher: b, " if section == "distillation" else ""
    for value in (usual, other):
        config = opened(tmp_path, caplog, f"{section}: {{{kept}weight: 0.25, {key}: {value}}}")
        assert getattr(config, section).weight == 0.25
        assert (f"`{section}.{key}: " in caplog.text) == (value == other)


@pytest.mark.parametrize(
    ("section", "key", "usual", "other"),
    [
        ("model", "rope", "true", "false"),
        ("model", "split_tokens", "true", "false"),
        ("training", "vector_learning_rate", "null", 0.004),
        ("training", "clip", 1, 0.5),
        ("training", "keep_checkpoints", 2, 5),
    ],
)
def test_a_setting_that_became_a_constant_opens_and_warns_if_it_differs(tmp_path, caplog, section, key, usual, other):
    without = opened(tmp_path, caplog, "")
    for value in (usual, other):
        assert opened(tmp_path, caplog, f"{section}: {{{key}: {value}}}").model_dump() == without.model_dump()
        assert (f"`{section}.{key}: " in caplog.text) == (value == other)


def test_the_automatic_weight_of_translations_keeps_its_value(tmp_path, caplog):
    config = opened(tmp_path, caplog, "translation_consistency: {weight: auto}")
    assert config.translation_consistency.weight == 0.5


def test_a_number_for_lambda_in_version_1_is_told_of_its_new_unit(tmp_path, caplog):
    adversary = opened(tmp_path, caplog, "version: 1\nadversary: {weight: 0.1}").adversary
    assert (adversary.loss, adversary.start) == ("reversal", 0)
    assert "λ always counts in units of the task loss" in caplog.text

import pytest
import torch
import yaml
from safetensors.torch import load_file
from transformers import AutoConfig, AutoModel

from globalpointer_ner.config import load_config
from globalpointer_ner.config.schema import Training
from globalpointer_ner.errors import ConfigError
from globalpointer_ner.training.planning.rates import encoder_rates

from support.encoders import save_encoder
from support.learning import make_state
from support.running import toy_config, train


def meta_encoder(kind="bert", **sizes):
    with torch.device("meta"):
        encoder = AutoModel.from_config(AutoConfig.for_model(kind, **sizes))
    encoder.pooler = None
    return encoder


MINILM = {"hidden_size": 384, "intermediate_size": 1536, "num_hidden_layers": 6}
TINY = {"hidden_size": 128, "intermediate_size": 512, "num_hidden_layers": 2, "num_attention_heads": 2}


@pytest.mark.parametrize(
    ("sizes", "given", "expected"),
    [
        (TINY, {}, (5e-4, 1)),
        (MINILM, {}, (4e-4, 0.85)),
        ({}, {}, (1e-4, 0.922)),
        (MINILM, {"learning_rate": 3e-4}, (3e-4, 1)),
        (MINILM, {"layer_decay": 1}, (2e-4, 1)),
    ],
)
def test_auto_spreads_rates_only_over_a_deep_encoder_whose_rate_is_not_given(sizes, given, expected):
    assert encoder_rates(meta_encoder(**sizes), Training(**given), 512) == pytest.approx(expected)


def test_an_encoder_that_shares_its_layer_gets_one_rate_and_refuses_a_decay():
    assert encoder_rates(meta_encoder("albert"), Training(), 512)[1] == 1
    with pytest.raises(ConfigError, match="no separate layers"):
        encoder_rates(meta_encoder("albert"), Training(layer_decay=0.9), 512)


@pytest.mark.parametrize("family", ["bert", "distilbert", "modernbert"])
def test_each_layer_learns_at_a_share_of_the_one_above(tmp_path, family):
    encoder = save_encoder(tmp_path / "encoder", family, num_hidden_layers=2)
    changes = {"training.learning_rate": 0.008, "training.layer_decay": 0.5, "training.head_learning_rate": 0.1}
    state = make_state(load_config(toy_config(tmp_path, encoder, changes)))
    peaks = {value: group["peak"] for group in state.optimiser.param_groups for value in group["params"]}

    def rates(part):
        return {peaks[value] for name, value in state.objective.named_parameters() if part in name and value in peaks}

    assert [rates(part) for part in ("embeddings.", ".0.", ".1.", "head.")] == [{0.002}, {0.004}, {0.008}, {0.1}]


@pytest.mark.parametrize(("cased", "rate"), [(True, 0.001), (False, 0.01)])
def test_vectors_for_capitals_and_breaks_learn_slowly_in_a_cased_encoder(tmp_path, cased, rate):
    encoder = save_encoder(tmp_path / "encoder", cased=cased)
    run = train(tmp_path, encoder, {"training.max_steps": 1, "training.head_learning_rate": 0.01})
    # They start from zero, and Adam's first step is as long as the rate.
    stored = load_file(run / "model" / "head.safetensors")
    assert [float(stored[name].abs().max()) for name in ("capitals", "breaks")] == pytest.approx([rate] * 2, rel=0.01)


def test_a_run_records_the_rates_that_auto_chose(tmp_path):
    encoder = save_encoder(tmp_path / "encoder", num_hidden_layers=6)
    run = train(tmp_path, encoder, {"training.learning_rate": "auto", "training.max_steps": 1})
    training = yaml.safe_load((run / "resolved.yaml").read_text())["training"]
    assert (training["learning_rate"], training["layer_decay"]) == (1e-3, 0.85)

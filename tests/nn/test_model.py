import copy

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoConfig

from globalpointer_ner.errors import ModelError
from globalpointer_ner.nn.dropout import fast_dropout, use_fast_dropout
from globalpointer_ner.nn.embeddings import UsedEmbeddings
from globalpointer_ner.nn.encoder import load_encoder
from globalpointer_ner.nn.model import SpanModel
from globalpointer_ner.storage.model_folder import ModelSettings

from support.encoders import save_encoder

SETTINGS = ModelSettings(labels=["A", "B"], head_size=8, capitals=True)
IDS = torch.tensor([[2, 9, 10, 11, 12, 3], [2, 13, 14, 3, 0, 0]])
INPUTS = IDS, IDS % 3, torch.stack([IDS % 3, IDS % 2], dim=2), IDS > 0


def load(folder, **options):
    return load_encoder(str(folder), AutoConfig.from_pretrained(folder), **options)


@pytest.fixture(scope="module", params=["bert", "distilbert", "roberta", "xlm-roberta", "modernbert"])
def family(request, tmp_path_factory):
    return save_encoder(tmp_path_factory.mktemp("family"), request.param, num_hidden_layers=3)


@pytest.fixture
def network(family):
    model = SpanModel(load(family, layers=2), SETTINGS).eval()
    torch.nn.init.normal_(model.capitals, std=0.02)
    return model


def test_a_shortened_model_saves_and_loads_the_same(network, tmp_path):
    network.save(tmp_path)
    loaded = SpanModel.load(tmp_path, SETTINGS)
    assert loaded.encoder.config.num_hidden_layers == 2
    assert torch.equal(loaded(*INPUTS, 3), network(*INPUTS, 3))


def test_gradients_reach_every_parameter(network):
    network(*INPUTS, 3).sum().backward()
    assert [name for name, parameter in network.named_parameters() if parameter.grad is None] == []


def test_a_padded_row_scores_as_it_does_alone(network):
    alone = network(*(values[1:, :4] for values in INPUTS), 2)
    torch.testing.assert_close(network(*INPUTS, 2)[1:, :, :3], alone[:, :, :3])


def test_embedding_outside_the_encoder_gives_its_own_states(network):
    own = network.encoder(input_ids=IDS, attention_mask=(IDS > 0).long()).last_hidden_state
    ours = network.states(network.encoder.get_input_embeddings()(IDS), IDS > 0)
    torch.testing.assert_close(ours[IDS > 0], own[IDS > 0])


def test_the_head_stays_in_fp32_under_autocast(network):
    with torch.autocast("cpu", torch.bfloat16):
        assert network(*INPUTS, 3).dtype == torch.float32


def test_dropout_can_be_set_in_every_family(family):
    for rate in (0, 0.3):
        model = SpanModel(load(family, dropout=rate), SETTINGS).train()
        assert torch.equal(model(*INPUTS, 3), model(*INPUTS, 3)) == (rate == 0)


def test_the_fast_attention_gives_the_plain_result_when_nothing_drops(family):
    plain = SpanModel(load(family, dropout=1e-9), SETTINGS).train()
    fast = copy.deepcopy(plain)
    use_fast_dropout(fast.encoder)
    torch.testing.assert_close(fast(*INPUTS, 1)[..., :4, :], plain(*INPUTS, 1)[..., :4, :], atol=1e-4, rtol=1e-4)


def test_fast_dropout_drops_its_share_keeps_the_mean_and_follows_the_seed():
    torch.manual_seed(0)
    dropped = fast_dropout(torch.ones(200_001), 0.1)
    assert (dropped == 0).float().mean().item() == pytest.approx(0.1, abs=0.003)
    assert dropped.mean().item() == pytest.approx(1, abs=0.003)
    torch.manual_seed(0)
    assert torch.equal(fast_dropout(torch.ones(200_001), 0.1), dropped)


def test_training_the_used_rows_equals_training_the_whole_table():
    torch.manual_seed(0)
    whole = torch.nn.Embedding(20, 4)
    table = copy.deepcopy(whole)
    used = UsedEmbeddings(table, IDS.unique())
    for module in (whole, used):
        optimiser = torch.optim.Adam(module.parameters(), lr=0.1)
        for row in (0, 1, 0):
            module(IDS[row]).square().sum().backward()
            optimiser.step()
            optimiser.zero_grad()
    used.write_back(table)
    torch.testing.assert_close(table.weight, whole.weight)


def test_an_encoder_with_missing_weights_is_refused(tmp_path):
    stored = load_file(save_encoder(tmp_path) / "model.safetensors")
    save_file({k: v.clone() for k, v in stored.items() if "query" not in k}, tmp_path / "model.safetensors")
    with pytest.raises(ModelError, match="lacks 2 of the encoder's weights"):
        load(tmp_path)


def test_an_encoder_stored_in_half_precision_loads_in_fp32(encoder, tmp_path):
    load(encoder).half().save_pretrained(tmp_path)
    assert load(tmp_path).dtype == torch.float32


def test_an_id_that_training_did_not_expect_reads_as_the_encoder_has_it():
    table, ids = torch.nn.Embedding(6, 4), torch.tensor([[0, 5, 2, 3]])
    used = UsedEmbeddings(table, torch.tensor([0, 2]))
    torch.testing.assert_close(used(ids), table(ids))
    used(ids).sum().backward()
    assert used.rows.grad.eq(1).all()

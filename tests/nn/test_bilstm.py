import pickle

import numpy as np
import pytest
import torch
from torch import nn

from globalpointer_ner import Recognizer
from globalpointer_ner.encoding.batches import random_batch
from globalpointer_ner.export import export_model
from globalpointer_ner.nn.bilstm import BiLstm
from globalpointer_ner.nn.embeddings import ProjectedEmbeddings
from globalpointer_ner.storage.bilstm_config import BiLstmConfig

from support.corpus import toy_documents
from support.running import gpner, train, weights

TEXTS = ["", "Ann", " ".join(each.text for each in toy_documents(40)), *(each.text for each in toy_documents(9))]


@pytest.fixture(scope="module")
def bilstm_run(tmp_path_factory, encoder):
    changes = {"training.max_steps": 100, "training.eval_steps": "end"}
    return train(tmp_path_factory.mktemp("bilstm"), f"bilstm:{encoder}", changes)


@pytest.fixture(scope="module")
def int8(tmp_path_factory, bilstm_run):
    folder = tmp_path_factory.mktemp("bilstm-int8") / "export"
    report = export_model(bilstm_run, folder, int8=True, documents=toy_documents(40, seed=1))
    assert report.largest_difference < 1e-3 and report.f1.after == report.f1.before
    return folder


def test_states_are_those_of_torchs_bidirectional_lstm_on_each_text_without_its_padding():
    encoder = BiLstm(BiLstmConfig(vocab_size=5, embedding_size=6, hidden_size=8)).eval()
    oracle = nn.LSTM(6, 4, bidirectional=True)
    backward = {f"{name}_reverse": value for name, value in encoder.right_to_left.state_dict().items()}
    oracle.load_state_dict(encoder.left_to_right.state_dict() | backward)
    lengths = [7, 1, 4]
    embeddings = torch.randn(3, 7, 6, generator=torch.Generator().manual_seed(0))
    states = encoder(embeddings, torch.arange(7) < torch.tensor(lengths)[:, None]).last_hidden_state
    for row, length in enumerate(lengths):
        torch.testing.assert_close(states[row, :length], oracle(encoder.norm(embeddings[row, :length]))[0])


def test_the_folded_table_has_what_training_read_also_for_tokens_that_it_never_showed():
    table = nn.Embedding(50, 4)
    projected = ProjectedEmbeddings(table, torch.randn(50, 12)).eval()
    projected.write_back(table)
    ids = torch.arange(50).flip(0).reshape(5, 10)
    torch.testing.assert_close(table(ids), projected(ids))


def test_it_learns_nested_entities_and_finds_them_in_a_text_of_many_windows(bilstm_run):
    scores = gpner("evaluate", "--model", bilstm_run, "--data", bilstm_run.parent / "dev.jsonl", "--json").json()
    assert scores["f1"] > 0.95 and scores["inner"]["recall"] > 0.9
    recognizer = pickle.loads(pickle.dumps(Recognizer.load(bilstm_run)))
    (found,) = recognizer.predict([TEXTS[2]])
    gold = [(each.text[span.start : span.end], span.label) for each in toy_documents(40) for span in each.spans]
    assert sorted((entity.text, entity.label) for entity in found) == sorted(gold)


def test_the_seed_decides_its_weights_and_training_can_go_on_from_it(tmp_path, encoder, bilstm_run):
    first, again, other = (
        weights(train(tmp_path / name, f"bilstm:{encoder}", {"seed": seed, "training.max_steps": 1}))
        for name, seed in (("first", 0), ("again", 0), ("other", 1))
    )
    assert first == again and first[0] != other[0]
    changes = {"model": {"start_from": str(bilstm_run)}, "training.max_steps": 2, "training.learning_rate": 1e-4}
    continued = Recognizer.load(train(tmp_path / "continued", encoder, changes))
    assert [entity.text for entity in continued.predict(["we met Ann"])[0]] == ["Ann"]


def test_int8_gives_a_text_the_same_entities_alone_as_in_any_batch(int8):
    assert (int8 / "model.onnx").read_bytes().count(b"DynamicQuantizeLSTM")
    recognizer = Recognizer.load(int8, threads=2)
    alone = [recognizer.predict([text], threshold=0.01)[0] for text in TEXTS] * 20
    for expected, actual in zip(alone, recognizer.predict(TEXTS * 20, threshold=0.01), strict=True):
        assert [each.key for each in actual] == [each.key for each in expected]
        assert [each.score for each in actual] == pytest.approx([each.score for each in expected], abs=1e-5)


def test_int8_states_depend_on_no_other_row_bit_for_bit(int8):
    recognizer = Recognizer.load(int8)
    lengths = [1, 30, 5, 12, 30, 2]
    batch = random_batch(lengths, recognizer.tokenizer, recognizer.settings)
    together = recognizer.backend.states(batch)
    for row, length in enumerate(batch.attention.sum(1)):
        inputs = {name: getattr(batch, name)[row : row + 1, :length] for name in ("ids", "capitals", "breaks")}
        inputs |= {"attention": np.ones((1, length), np.int64), "ends": np.zeros((length, 1), np.int64)}
        np.testing.assert_array_equal(recognizer.backend.session.run(["states"], inputs)[0][0], together[row, :length])

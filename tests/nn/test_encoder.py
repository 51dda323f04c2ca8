"""Loading an encoder, from a folder and from a stand-in for the hub."""

import os
import shutil
import threading

import pytest
import torch
from huggingface_hub.errors import GatedRepoError
from safetensors.torch import load_file
from transformers import AutoConfig, modeling_utils

from globalpointer_ner.encoding.pretrained import load_pretrained
from globalpointer_ner.errors import ModelError
from globalpointer_ner.nn.encoder import load_encoder

from support.encoders import save_encoder

FIRST, SECOND = "1" * 40, "2" * 40


def load(name, revision=None):
    pretrained = load_pretrained(str(name), revision)
    return load_encoder(pretrained.name, pretrained.config, revision=pretrained.revision)


def as_pickle(folder):
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    return folder / "pytorch_model.bin"


def test_no_kernel_is_ever_chosen_from_the_hub(encoder, monkeypatch):
    chosen = []
    monkeypatch.setattr(modeling_utils, "kernelize", lambda *arguments, **_: chosen.append(arguments))
    load(encoder).train().eval().train()
    assert not chosen


@pytest.mark.parametrize("pickled", [False, True])
def test_loaded_weights_do_not_change_with_their_file(encoder, tmp_path, pickled):
    folder = shutil.copytree(encoder, tmp_path / "encoder")
    weights = as_pickle(folder) if pickled else folder / "model.safetensors"
    loaded = load(folder)
    with weights.open("r+b") as stream:
        stream.write(bytes(weights.stat().st_size))
    torch.testing.assert_close(loaded.state_dict(), load(encoder).state_dict(), atol=0, rtol=0)


def test_a_revision_gives_that_commits_config_tokenizer_and_weights(encoder, hub, tmp_path):
    hub.push("acme/encoder", encoder, FIRST)
    before = load_pretrained("acme/encoder")
    hub.push("acme/encoder", save_encoder(tmp_path / "newer", cased=True), SECOND)

    latest, pinned = load_pretrained("acme/encoder"), load_pretrained("acme/encoder", before.revision)

    assert (before.revision, latest.revision, pinned.revision) == (FIRST, SECOND, FIRST)
    assert pinned.backend.to_str() == before.backend.to_str() != latest.backend.to_str()
    torch.testing.assert_close(load("acme/encoder", FIRST).state_dict(), load(encoder).state_dict(), atol=0, rtol=0)


def test_a_folder_named_like_the_owner_does_not_hide_a_hub_encoder(encoder, hub, tmp_path, monkeypatch):
    (hub.push("google/encoder", encoder, FIRST) / "README.md").write_text("---\nlicense: apache-2.0\n---\n")
    monkeypatch.chdir(tmp_path)
    shutil.copytree(encoder, "google/mine")

    on_hub, local = load_pretrained("google/encoder"), load_pretrained("google/mine")

    assert (on_hub.revision, on_hub.licence()) == (FIRST, "apache-2.0")
    assert (local.revision, local.licence()) == (None, None)


def test_pickled_weights_start_no_conversion_on_the_hub(encoder, hub, monkeypatch):
    as_pickle(hub.push("acme/encoder", encoder, FIRST))
    converted = threading.Event()
    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    monkeypatch.setattr(modeling_utils, "is_offline_mode", lambda: False)
    monkeypatch.setattr(modeling_utils, "has_file", lambda *_, **__: False)
    monkeypatch.setattr(modeling_utils, "auto_conversion", lambda *_, **__: converted.set())
    load("acme/encoder")
    assert not converted.wait(0.1) and "DISABLE_SAFETENSORS_CONVERSION" not in os.environ


def test_a_gated_encoder_asks_for_a_login(hub, monkeypatch):
    def refuse(*_, **__):
        raise OSError("You are trying to access a gated repo.") from GatedRepoError.__new__(GatedRepoError)

    monkeypatch.setattr(AutoConfig, "from_pretrained", refuse)
    with pytest.raises(ModelError, match="hf auth login"):
        load_pretrained("acme/gated")

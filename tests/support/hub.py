"""A stand-in for the Hugging Face hub: a cache of our own, read offline."""

import shutil

import pytest
from huggingface_hub import constants


class Hub:
    def __init__(self, cache):
        self.cache = cache

    def push(self, name, folder, commit):
        """Make a copy of `folder` the model's latest commit, and return the copy."""
        repository = self.cache / f"models--{name.replace('/', '--')}"
        (repository / "refs").mkdir(parents=True, exist_ok=True)
        (repository / "refs/main").write_text(commit)
        return shutil.copytree(folder, repository / "snapshots" / commit)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    return Hub(tmp_path / "hub")

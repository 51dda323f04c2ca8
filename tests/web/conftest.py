import pytest

from support.corpus import write_jsonl
from support.encoders import save_encoder
from support.hard_texts import ambiguous_documents
from support.running import train


@pytest.fixture(scope="session")
def chinese_arabic_model(tmp_path_factory):
    """A flat model, trained here, that is unsure which label many names have."""
    folder = tmp_path_factory.mktemp("chinese-arabic")
    changes = {
        "data.train": str(write_jsonl(folder / "texts.jsonl", ambiguous_documents(300, seed=0))),
        "data.dev": str(write_jsonl(folder / "more.jsonl", ambiguous_documents(40, seed=1))),
        "model.max_length": 64,
        "model.max_span": 12,
        "training.batch_tokens": 256,
        "training.max_steps": 200,
        "training.patience": None,
    }
    return train(folder, save_encoder(folder / "encoder", cased=True), changes) / "model"

import pytest
import torch

from globalpointer_ner.errors import UsageError
from globalpointer_ner.nn.devices import choose_device


@pytest.fixture
def two_cards(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)


def test_cards_that_the_driver_cannot_run_leave_the_cpu(two_cards, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert choose_device("auto").type == "cpu"
    with pytest.raises(UsageError, match=r"Choose from: auto, cpu\."):
        choose_device("cuda")


def test_cards_that_work_are_preferred_and_counted(two_cards, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert (choose_device("auto").type, choose_device("cuda:1").index) == ("cuda", 1)
    with pytest.raises(UsageError, match="no device `cuda:2`"):
        choose_device("cuda:2")

"""What a release stored must open in every later one. Never regenerate `tests/stored/vN`; add the next version.

`v1` holds a toy run made by gpner itself: its config, data and random encoder, the finished `model`, its `export`, and
a run `stopped` at step 3 with every method on.
"""

import json
import shutil

import pytest

from globalpointer_ner import Recognizer

from support.corpus import ROOT
from support.running import events, gpner

STORED = ROOT / "tests/stored/v1"
EXPECTED = json.loads((STORED / "expected.json").read_text())


@pytest.mark.parametrize("folder", ["model", "export"])
def test_a_stored_model_predicts_what_it_did(folder):
    (found,) = Recognizer.load(STORED / folder).predict([EXPECTED["text"]])
    assert [list(entity.key) for entity in found] == EXPECTED["entities"]
    assert [entity.score for entity in found] == pytest.approx(EXPECTED["scores"], abs=1e-4)


def test_a_stored_config_and_checkpoint_resume(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "v1"))
    result = gpner("train", "--config", "config.yaml", "--resume")
    assert result.status == 0 and "Resuming from step 3" in result.err, result.err
    resumed = next(event for event in events(tmp_path / "v1/stopped") if event["step"] == 4)
    # These do not depend on random draws, which may change with torch's version.
    assert {name: resumed[name] for name in EXPECTED["step 4"]} == pytest.approx(EXPECTED["step 4"])

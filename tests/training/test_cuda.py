import pytest
import torch

from globalpointer_ner import Recognizer

from support.running import EVERY_METHOD, events, gpner_process, toy_config

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.mark.parametrize("precision", ["fp32", "bf16", "fp16"])
def test_every_method_trains_on_cuda_and_the_model_runs_on_the_cpu(tmp_path, encoder, precision):
    changes = EVERY_METHOD | {"training.max_steps": 100, "training.device": "cuda", "training.precision": precision}
    result = gpner_process("train", "--config", toy_config(tmp_path, encoder, changes))
    assert result.status == 0, result.err
    assert max(event.get("dev_f1", 0) for event in events(tmp_path / "run")) > 0.9
    on_gpu, on_cpu = (
        Recognizer.load(tmp_path / "run", device=name).predict(["Ann left Oslo ."]) for name in ("cuda", "cpu")
    )
    assert [entity.key for entity in on_gpu[0]] == [entity.key for entity in on_cpu[0]]

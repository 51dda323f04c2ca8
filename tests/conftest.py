import os

# Before torch loads: the models here are so small that more threads only get in each other's way.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["TRANSFORMERS_VERBOSITY"] = "error"
# onnxruntime would otherwise try to reach its makers from every test that loads it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import shutil
import signal

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("support")

from support.browser import browser, page  # noqa: E402, F401
from support.clock import fake_time  # noqa: E402, F401
from support.encoders import save_encoder  # noqa: E402
from support.hub import hub  # noqa: E402, F401
from support.running import gpner, train  # noqa: E402

# A shell starts background jobs with Ctrl-C ignored, which the commands that the tests interrupt would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "quick", max_examples=60, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return save_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def run(tmp_path_factory, encoder):
    """A finished run that has learned the toy corpus. Its data lies beside it. Tests must not change it."""
    return train(tmp_path_factory.mktemp("toy"), encoder, {"training.max_steps": 150, "training.patience": None})


@pytest.fixture(scope="session")
def model(run):
    return run / "model"


@pytest.fixture
def model_copy(model, tmp_path):
    return shutil.copytree(model, tmp_path / "copy")


@pytest.fixture(scope="session")
def exported(tmp_path_factory, model):
    folder = tmp_path_factory.mktemp("export") / "onnx"
    result = gpner("export", "--model", model, "--output", folder)
    assert result.status == 0, result.err
    return folder

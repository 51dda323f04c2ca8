import json
import shutil
import signal
from statistics import fmean

import pytest

from globalpointer_ner.training.step import TrainingState
from globalpointer_ner.training.sweep import plan_trials

from support.running import gpner, toy_config


def test_a_sweep_compares_arms_by_dev_and_resumes(tmp_path, encoder):
    config, folder = toy_config(tmp_path, encoder, {"training.max_steps": 30}), tmp_path / "run/sweep"
    command = "sweep", "--config", config, "--vary", "training.max_steps=1,30", "--seeds", 2
    result = gpner(*command, "--json").json()

    summaries = [
        [json.loads(path.read_text()) for path in sorted(arm.glob("*/summary.json"))]
        for arm in sorted(folder.glob("*=*"))
    ]
    short, long = ([summary["dev"]["f1"] for summary in arm] for arm in summaries)
    measure = result["arms"][1]["measures"]["dev_f1"]
    assert measure["values"] == long and measure["difference"] == pytest.approx(fmean(long) - fmean(short))
    assert result["best"] == "training.max_steps=30" and result == json.loads((folder / "sweep.json").read_text())
    assert (folder / "sweep.png").exists()

    shutil.rmtree(folder / "training.max_steps=1/seed-1")
    again = gpner(*command)
    assert again.err.count("nothing to resume") == 3 and f"{100 * fmean(long):.2f} ±" in again.out


def test_a_sweep_without_dev_stops_after_its_first_run(tmp_path, encoder):
    config = toy_config(tmp_path, encoder, {"data.dev": [], "data.dev_share": 0})
    gpner("sweep", "--config", config, "--seeds", 2).refused("no dev data")
    assert [path.name for path in tmp_path.glob("run/sweep/base/*")] == ["seed-0"]


def test_a_bad_arm_is_refused_before_any_run(tmp_path, encoder):
    gpner("sweep", "--config", toy_config(tmp_path, encoder), "--vary", "rdrop.weight=0,-1").refused("rdrop.weight")
    gpner("sweep", "--config", tmp_path / "config.yaml", "--vary", "rdrop.weight").refused("KEY=A,B")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("overrides", "arm", "expected"),
    [
        (["rdrop.weight=0.5", "rdrop={}"], {"rdrop.weight": 2}, {"weight": 2}),
        (["rdrop.start=0", "rdrop.weight=0.5"], {"rdrop": {"weight": 2}}, {"weight": 2, "start": 0}),
        (["rdrop={start: 0}"], {"rdrop": {}}, {"start": 0}),
        (["rdrop.start=0"], {"rdrop": None}, None),
    ],
)
def test_an_arm_changes_only_what_it_names(tmp_path, overrides, arm, expected):
    _, (trial,) = plan_trials(toy_config(tmp_path, "unused"), overrides, {"arm": arm}, 1)
    assert trial.config.model_dump(exclude_unset=True)["rdrop"] == expected


def test_an_arm_that_names_other_data_keeps_its_reading_options(tmp_path):
    _, (trial,) = plan_trials(toy_config(tmp_path, "unused"), ["data.train.sample=9"], {"arm": {"data.train": "b"}}, 1)
    assert [(source.path, source.sample) for source in trial.config.data.train] == [("b", 9)]


def test_the_hint_after_an_interruption_resumes_the_sweep_with_no_run_from_before(tmp_path, encoder):
    command = "sweep", "--config", toy_config(tmp_path, encoder), "--seeds", 2, "--set", "training.max_steps=2"
    assert gpner(*command[:-1], "training.max_steps=1").status == 0
    step = TrainingState.step
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TrainingState, "step", lambda *given: (signal.raise_signal(signal.SIGINT), step(*given))[1])
        stopped = gpner(*command, "--overwrite")
    assert stopped.status == 130 and "without any --overwrite" in stopped.err and "--resume" not in stopped.err
    resumed = gpner(*command, "--json")
    assert "Resuming from step 1" in resumed.err and resumed.json()["arms"][0]["measures"]["steps"]["values"] == [2, 2]

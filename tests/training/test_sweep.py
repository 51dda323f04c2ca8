import json
import shutil
from statistics import fmean

import pytest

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


def test_a_bad_arm_is_refused_before_any_run(tmp_path, encoder):
    gpner("sweep", "--config", toy_config(tmp_path, encoder), "--vary", "rdrop.weight=0,-1").refused("rdrop.weight")
    gpner("sweep", "--config", tmp_path / "config.yaml", "--vary", "rdrop.weight").refused("KEY=A,B")
    assert not (tmp_path / "run").exists()

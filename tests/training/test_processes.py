"""Several processes, on the CPU and over loopback."""

import json
import os
import subprocess
import sys
import time

import pytest
import torch

from globalpointer_ner.config import load_config

from support.corpus import ROOT
from support.learning import step_gradients
from support.running import COMMAND, EVERY_METHOD, events, free_port, toy_config

PATIENCE = 150
LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"}


def start(command, **environment):
    environment = os.environ | LOOPBACK | {name: str(value) for name, value in environment.items()}
    return subprocess.Popen(
        list(map(str, command)), env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def finish(*processes):
    try:
        return [(process.communicate(timeout=PATIENCE)[0], process.returncode) for process in processes]
    finally:
        for process in processes:
            process.terminate()


def torchrun(port, *arguments):
    return [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
        *arguments,
    ]


def test_two_processes_give_the_gradients_of_one_and_stay_equal(tmp_path, encoder):
    exact = {"adversary.weight": 0.5, "translation_consistency.start": 0, "self_training": {"start": 0, "masking": 0}}
    configs = (
        toy_config(tmp_path / "a", encoder, exact | {"model.dropout": 0}),
        toy_config(tmp_path / "b", encoder, EVERY_METHOD),
        # One row a step, so that the second rank has nothing to scale.
        toy_config(tmp_path / "c", encoder, {"training.precision": "fp16", "training.batch_tokens": 1}),
    )
    path = os.pathsep.join([str(ROOT / "tests"), *filter(None, [os.environ.get("PYTHONPATH")])])
    command = torchrun(free_port(), "--nproc-per-node=2", "-m", "support.learning", *configs, tmp_path)
    ((said, status),) = finish(start(command, PYTHONPATH=path))
    assert status == 0, said

    first, second = (torch.load(tmp_path / f"rank{rank}.pt") for rank in (0, 1))
    torch.testing.assert_close(first["gradients"], step_gradients(load_config(configs[0])), atol=1e-5, rtol=1e-3)
    torch.testing.assert_close(first, second, atol=0, rtol=0)
    assert first["multipliers"]["rdrop"]["value"] > 0


SLOW_FIRST_PROCESS = """
import time
from datetime import timedelta

from torch import distributed

from globalpointer_ner.training import launch

distributed.init_process_group("gloo")  # The caller's own group, which is soon as impatient as a step's.
distributed.barrier()
launch.STEP_TIMEOUT = timedelta(seconds=0.5)
distributed.distributed_c10d._set_pg_timeout(launch.STEP_TIMEOUT)
print(launch.from_first_process(lambda: time.sleep(2) or f"scored by {launch.process_rank()}"))
launch.from_first_process(lambda: 1 / 0)
"""


def test_the_others_wait_for_the_first_process_however_slow_and_hear_of_its_failure():
    place = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port(), "WORLD_SIZE": 2}
    processes = [start([sys.executable, "-c", SLOW_FIRST_PROCESS], RANK=n, **place) for n in (0, 1)]
    (said, _), (other_said, _) = finish(*processes)
    assert "scored by 0" in said and "ZeroDivisionError" in said
    assert "scored by 0" in other_said and "the first process failed: division by zero" in other_said


def test_two_nodes_sweep_and_only_the_first_writes(tmp_path, encoder):
    config, port = toy_config(tmp_path, encoder, EVERY_METHOD), free_port()
    sweep = [*COMMAND[1:], "sweep", "--config", config, "--vary=training.max_steps=2,50", "--seeds=1"]
    nodes = [
        start(torchrun(port, "--nnodes=2", f"--node-rank={n}", *sweep, f"--set=output_dir={tmp_path}/node{n}"))
        for n in (0, 1)
    ]
    (said, status), (other_said, other_status) = finish(*nodes)
    assert (status, other_status) == (0, 0), said + other_said
    assert "dev F1" in said and "dev F1" not in other_said and not (tmp_path / "node1").exists()
    assert json.loads((tmp_path / "node0/sweep/sweep.json").read_text())["arms"][1]["measures"]["dev_f1"]["mean"] > 0.9


@pytest.mark.skipif(sys.platform == "win32", reason="kills a process")
def test_when_a_rank_dies_the_other_exits_and_accelerate_launch_resumes(tmp_path, encoder):
    config = toy_config(
        tmp_path, encoder, {"training.max_steps": 60, "training.checkpoint_steps": 5, "training.patience": None}
    )
    place = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port(), "WORLD_SIZE": 2}
    first, second = (start([*COMMAND, "train", "--config", config], RANK=n, LOCAL_RANK=n, **place) for n in (0, 1))
    while first.poll() is None and second.poll() is None and not list(tmp_path.glob("run/checkpoints/step-*")):
        time.sleep(0.01)
    second.kill()
    (said, status), _ = finish(first, second)
    assert status == 1 and "lost contact" in said and "Traceback" not in said, said

    # accelerate starts several processes on one machine only for GPUs, so here each is a machine.
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--cpu", "--num_processes=2", "--num_machines=2"]
    launch += ["--main_process_ip=127.0.0.1", f"--main_process_port={free_port()}"]
    arguments = [*COMMAND[1:], "train", "--config", config, "--resume"]
    machines = [start([*launch, f"--machine_rank={n}", *arguments], RANK=n, WORLD_SIZE=2) for n in (0, 1)]
    (said, status), (other_said, other_status) = finish(*machines)
    assert (status, other_status) == (0, 0) and "Resuming from step" in said, said + other_said
    assert [event["step"] for event in events(tmp_path / "run") if "loss" in event] == list(range(1, 61))

"""Run a command, and take its time and peak memory from the system."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

GPNER = [sys.executable, "-m", "globalpointer_ner"]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def measure(*command: object) -> Cost:
    """Call it from a small process: on Linux, a child's peak memory starts from its parent's."""
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(map(str, command))}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, megabytes, output)

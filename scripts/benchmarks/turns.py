"""Run contenders in processes of their own, one at a time and in turns, so that a drifting machine slows all alike."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple


class Contender(NamedTuple):
    """`script` is a module of `contenders/`; `job` is what it is told."""

    script: str
    job: dict[str, Any]
    python: str = sys.executable


def race(contenders: Mapping[str, Contender], threads: int) -> dict[str, dict[str, Any]]:
    """Each contender's result. The first turn begins when all have loaded."""
    environment = os.environ | dict.fromkeys(("OMP_NUM_THREADS", "RAYON_NUM_THREADS"), str(threads))
    environment |= {"TRANSFORMERS_VERBOSITY": "error", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
    processes = {
        name: subprocess.Popen(
            [python, Path(__file__).parent / "contenders" / f"{script}.py", json.dumps(job | {"threads": threads})],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=environment,
        )
        for name, (script, job, python) in contenders.items()
    }
    try:
        results = {name: _hear(name, process) for name, process in processes.items()}
        while waiting := [name for name, result in results.items() if not result]:
            for name in waiting:
                print(f"{name} takes a turn with {threads} thread(s).", file=sys.stderr)
                print(file=processes[name].stdin, flush=True)
                results[name] = _hear(name, processes[name])
    finally:
        for process in processes.values():
            process.kill()
            process.wait()
    return results


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (header, ["---", *["--:"] * (len(header) - 1)], *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def _hear(name: str, process: subprocess.Popen[str]) -> dict[str, Any]:
    """Empty at the end of a turn."""
    assert process.stdout
    if not (line := process.stdout.readline()):
        sys.exit(f"{name} failed; its error is above.")
    return json.loads(line)

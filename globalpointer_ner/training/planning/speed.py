"""How fast this machine is. Each measurement is made once and remembered, so timing noise never changes a plan."""

import hashlib
import json
import math
import os
import platform
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs
import torch

from globalpointer_ner.documents import Document
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.storage import atomic
from globalpointer_ner.training.distributed import resolve_precision
from globalpointer_ner.training.planning.presets import count_tokens

# Measurements are rounded to a power of this, so that machines of one kind mostly agree too.
GRAIN = 1.2
TIMED_CHARACTERS = 6000
# For a process that cannot write to the cache.
_measured: dict[Path, list[float]] = {}


def has_gpu(device: str = "auto") -> bool:
    return device.startswith(("auto", "cuda")) and torch.cuda.is_available()


def cache_folder() -> Path:
    return Path(os.environ.get("GPNER_SPEED_DIR") or platformdirs.user_cache_path("gpner") / "speed")


def recall(*subject: Any) -> list[float] | None:
    path = _path(subject)
    with suppress(OSError, ValueError, TypeError):
        return [float(value) for value in json.loads(path.read_bytes())]
    return _measured.get(path)


def remember(values: list[float], *subject: Any) -> list[float]:
    """Returns them as they will be recalled."""
    path, rounded = _path(subject), [GRAIN ** round(math.log(value, GRAIN)) for value in values]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        atomic.write_json(path, rounded)
    except OSError:
        _measured[path] = rounded
    return rounded


def multiply_rate(precision: str, width: int) -> float:
    """The CPU's FLOP a second on matrices like an encoder's, in the precision that one so wide would get."""
    half = resolve_precision(precision, torch.device("cpu"), width) == "bf16"
    if known := recall("multiply", half):
        return known[0]
    dtype = torch.bfloat16 if half else torch.float32
    states, weights = torch.ones(512, 768, dtype=dtype), torch.ones(768, 768, dtype=dtype)
    fastest = min(seconds(lambda: states @ weights) for _ in range(40))
    return remember([2 * 512 * 768**2 / fastest], "multiply", half)[0]


def tagging_seconds(recognizer: Recognizer, documents: Sequence[Document]) -> float:
    """For a token as `count_tokens` counts them, on a few texts from all over."""
    every = max(1, sum(len(document.text) for document in documents) // TIMED_CHARACTERS)
    sample = [Document(document.text[:TIMED_CHARACTERS]) for document in documents[::every]]
    return seconds(lambda: recognizer.predict([document.text for document in sample])) / count_tokens(sample)


def seconds(work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _path(subject: tuple[Any, ...]) -> Path:
    # A home folder may be shared by unlike machines.
    machine = platform.machine(), torch.backends.cpu.get_cpu_capability(), platform.node(), torch.get_num_threads()
    key = json.dumps([machine, torch.__version__, subject])
    return cache_folder() / f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.json"

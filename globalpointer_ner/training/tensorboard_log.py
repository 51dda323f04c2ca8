"""A run's events for TensorBoard."""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from globalpointer_ner.errors import missing_extra


class TensorBoardLog:
    """A writer of event files, which needs the `tensorboard` extra."""

    def __init__(self, folder: Path) -> None:
        if not find_spec("tensorboard"):
            raise missing_extra("tensorboard")

        from torch.utils.tensorboard import SummaryWriter

        self._writer = SummaryWriter(str(folder))

    def write(self, step: int, values: Mapping[str, float]) -> None:
        """Log these values at a step."""
        for name, value in values.items():
            self._writer.add_scalar(name, value, step)

    def close(self) -> None:
        """Flush and close the event file."""
        self._writer.close()

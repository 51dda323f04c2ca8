"""Which texts are labelled already, and which of them a model's run was given."""

import hashlib
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from globalpointer_ner.config import Config, Source, load_config
from globalpointer_ner.config.schema import Data
from globalpointer_ner.corpus.splits import Splits, read_splits
from globalpointer_ner.errors import DataError, Findings, logger
from globalpointer_ner.io.sources import read_documents
from globalpointer_ner.training.run_folder import RunFolder


class Origin(NamedTuple):
    """The run that trained a model, and what its labelled files hold today."""

    config: Config
    splits: Splits


def text_key(text: str) -> bytes:
    """Equal for texts that differ only in spacing or case, as `Mira, hello` and a CoNLL file's `Mira , hello` do."""
    plain = "".join(unicodedata.normalize("NFKC", text).casefold().split())
    return hashlib.blake2b(plain.encode(errors="surrogatepass"), digest_size=12).digest()


def labelled_keys(sources: Iterable[Source]) -> set[bytes]:
    """A source that has labels counts for its labelled records. One that has none is a plain list of texts."""
    keys: set[bytes] = set()
    for source in sources:
        with_labels: set[bytes] = set()
        without: set[bytes] = set()
        for document in read_documents(source, Findings()):
            (without if document.entities is None else with_labels).add(text_key(document.text))
        keys |= with_labels or without
    return keys


def read_as_written(data: Data, findings: Findings) -> Splits:
    """The labelled data alone, with the labels that its files have."""
    return read_splits(Data(train=data.train, dev=data.dev, test=data.test, dataset=data.dataset), findings)


def run_config(model: Path) -> Config | None:
    """The settings of the run that this model lies in, if any, with labelled data that can be found from here."""
    run = RunFolder(model.resolve().parent)
    if run.model != model.resolve() or not run.config.is_file():
        return None
    config = load_config(run.config)
    began_in = _working_folder(run.path, Path(config.output_dir))
    found = {name: [_from(began_in, each) for each in getattr(config.data, name)] for name in ("train", "dev", "test")}
    return config.model_copy(update={"data": config.data.model_copy(update=found)})


def find_origin(model: Path) -> Origin | None:
    """None if the model lies in no run, or the run's data is gone."""
    if (config := run_config(model)) is None:
        return None
    try:
        return Origin(config, read_as_written(config.data, Findings()))
    except DataError as error:
        logger.warning("The data that trained %s cannot be read. %s: %s", model, error.location, error.message)
        return None


def _working_folder(run: Path, output_dir: Path) -> Path:
    """Where `gpner train` was called, which relative paths start from, as far as a relative `output_dir` tells."""
    kept = len(run.parts) - len(output_dir.parts)
    return Path(*run.parts[:kept]) if run.parts[kept:] == output_dir.parts else Path()


def _from(folder: Path, source: Source) -> Source:
    path = folder / source.path
    return source.model_copy(update={"path": str(path)}) if path.exists() else source

"""From whatever a user calls a model to a `Tagger`."""

import os
from pathlib import Path

from globalpointer_ner.storage.model_folder import Precision
from globalpointer_ner.taggers.entry import LoadOptions
from globalpointer_ner.taggers.gpner import GpnerEntry
from globalpointer_ner.taggers.protocol import Tagger
from globalpointer_ner.taggers.tagger_file import TaggerFile, is_tagger_file


def load_tagger(
    name: str | os.PathLike[str],
    *,
    device: str = "auto",
    threads: int | None = None,
    precision: Precision = "fp32",
    language: str | None = None,
) -> Tagger:
    """Load a tagger file, or a model from its folder or its Hugging Face hub name. A gpner model is a `Recognizer`.

    Args:
        precision: For gpner models, as in `Recognizer.load`.
        language: For gpner models, as in `Recognizer.in_language`.
    """
    name = os.fspath(name)
    options = LoadOptions(device, threads, precision, language)
    if is_tagger_file(name):
        return TaggerFile.read(Path(name).expanduser()).load(options)
    return GpnerEntry.model_construct(gpner=name).load(options)

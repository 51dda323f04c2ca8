"""From whatever a user calls a model to a `Tagger`."""

import os
from pathlib import Path

from globalpointer_ner.storage.model_folder import SETTINGS_FILE, Precision, is_hub_name
from globalpointer_ner.taggers.entry import LoadOptions
from globalpointer_ner.taggers.gpner import GpnerEntry
from globalpointer_ner.taggers.protocol import Tagger
from globalpointer_ner.taggers.tagger_file import TaggerFile, is_tagger_file
from globalpointer_ner.taggers.transformers import TransformersEntry


def load_tagger(
    name: str | os.PathLike[str],
    *,
    device: str = "auto",
    threads: int | None = None,
    precision: Precision = "fp32",
    language: str | None = None,
) -> Tagger:
    """Load a tagger file, or a gpner or token-classification model from its folder or its Hugging Face hub name.

    A gpner model or export comes back as a `Recognizer`.

    Args:
        precision: For gpner models, as in `Recognizer.load`.
        language: For gpner models, as in `Recognizer.in_language`.
    """
    name = os.fspath(name)
    options = LoadOptions(device, threads, precision, language)
    if is_tagger_file(name):
        return TaggerFile.read(Path(name).expanduser()).load(options)
    if not _has_file(name, SETTINGS_FILE) and _has_file(name, "config.json"):
        return TransformersEntry.model_construct(transformers=name).load(options)
    return GpnerEntry.model_construct(gpner=name).load(options)


def _has_file(model: str, file: str) -> bool:
    """Whether a model's folder or hub repository has this file. No weights are downloaded to find out."""
    if "/" not in model or not is_hub_name(model):
        return (Path(model).expanduser() / file).is_file()

    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(model, file)
    except Exception:  # Whatever else is wrong, loading the model will say so.
        return False
    return True

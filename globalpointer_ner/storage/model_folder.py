"""What a saved model holds, and its format version. No pickle, no code, no absolute path."""

import json
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError, model_validator

from globalpointer_ner.documents import Decoding, TextUnit
from globalpointer_ner.errors import ModelError, first_line
from globalpointer_ner.storage.hub import login_hint
from globalpointer_ner.storage.model_migrations import migrate

FORMAT_VERSION = 4
SETTINGS_FILE = "gpner.json"
HEAD_FILE = "head.safetensors"
TOKENIZER_FILE = "tokenizer.json"
ONNX_FILE = "model.onnx"
# Only for a graph over 2 GB, which is all that one ONNX file can hold.
ONNX_WEIGHTS_FILE = "model.onnx.data"
CARD_FILE = "README.md"

Precision = Literal["fp32", "bf16", "auto"]
SplitRule = Literal["ideographs", "digits", "case", "letters"]


class _Stored(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Splitting(_Stored):
    """How text is prepared for the encoder's tokenizer, so that entities end where tokens do.

    Attributes:
        rules: General cuts, beyond those around punctuation.
        pieces: Pieces of the encoder's vocabulary, by checksum, and the positions at which each is cut.
        words: The same for lower-cased words. Only formats 1 to 3 learned these, as they are training text.
        breaks: Whether each token also gets a learned vector for the break before it.
        blocks: Whether no span may cross a blank line, a cell's edge or the end of a list's item.
        markup: Whether HTML tags and character references read as the breaks and characters that they stand for.
        attributes: The HTML attributes whose values are read, each as a text of its own.
        recase: Whether words in text without case, all lower or all capitals, are read as the vocabulary spells them.
    """

    lowercase: bool = False
    rules: list[SplitRule] = []
    pieces: dict[str, list[PositiveInt]] = {}
    words: dict[str, list[int]] = {}
    breaks: bool = False
    blocks: bool = False
    markup: bool = False
    attributes: list[str] = []
    recase: bool = False


class Limits(_Stored):
    """Which spans a label may have. The defaults forbid nothing.

    Attributes:
        max_span: Tokens in the longest span; None for any that fits a window.
        whole_words: Whether no span may start or end inside a word.
        blocks: Whether no span may cross a blank line, a cell's edge or the end of a list's item.
    """

    max_span: PositiveInt | None = None
    whole_words: bool = False
    blocks: bool = False

    @classmethod
    def widest(cls, limits: Collection[Self]) -> Self:
        """The limits that allow whatever any of these does."""
        spans = [own.max_span for own in limits if own.max_span]
        return cls(
            max_span=max(spans) if len(spans) == len(limits) else None,
            whole_words=all(own.whole_words for own in limits),
            blocks=all(own.blocks for own in limits),
        )


class Calibration(_Stored):
    """The map from a logit s to the probability that its span is correct: sigmoid(scale * s + shift)."""

    scale: float = Field(default=1.0, gt=0)
    shift: float = 0.0


class Legacy(_Stored):
    """How the files of an earlier release differ from today's. Only `model_migrations.py` sets these.

    Attributes:
        breaks_in_capitals: The ONNX graph has no input for breaks, and takes them added to `capitals`.
        int8_scaled_by_batch: The ONNX graph takes its int8 scales from each batch.
        held_out_relabelled: The run saved its held-out documents with their new labels.
    """

    breaks_in_capitals: bool = False
    int8_scaled_by_batch: bool = False
    held_out_relabelled: bool = False


class ModelSettings(_Stored):
    """The content of `gpner.json`.

    Attributes:
        projection: The width of a narrow layer between encoder and head, if there is one.
        capitals: Whether each token also gets a learned vector for its capital letters.
        max_length: Tokens a window, special tokens included.
        max_span, whole_words: With `splitting.blocks`, the `Limits` that hold for every label.
        label_limits: Further limits, for some labels.
        smallest_unit: The smallest part of a text file that holds entities whole.
        nesting: For each label, those that may lie inside it; None allows any.
        sharing: The pairs of labels, sorted, that may stand on one span; None allows any.
        crossing: The pairs of labels, sorted, that may cross if `decoding` is `all`; None allows any.
        threshold: The logit that a span must pass.
        label_thresholds: Logits that stand in for `threshold`, for some labels.
        language_thresholds: The same, for text that is known to be in one of these languages.
        relabel: How the config renamed (or, with None, left out) labels, so that gold can be read the same way.
        keep_labels: The config's `data.keep_labels`: any other label of gold is left out.
        trained_on: Blurred digests of the texts that it and the models before it were trained on; None if unknown.
        training: Facts about the run, for people and the model card.
    """

    format_version: int = FORMAT_VERSION
    labels: list[str] = Field(min_length=1)
    head: Literal["globalpointer", "efficient"] = "globalpointer"
    head_size: int = Field(default=64, gt=0, multiple_of=2)
    rope: bool = True
    projection: int | None = Field(default=None, gt=0)
    capitals: bool = False
    max_length: int = Field(default=256, ge=8)
    max_span: int | None = Field(default=None, gt=0)
    whole_words: bool = True
    label_limits: dict[str, Limits] = {}
    smallest_unit: TextUnit = "line"
    decoding: Decoding = "flat"
    nesting: dict[str, list[str]] | None = None
    sharing: list[tuple[str, str]] | None = None
    crossing: list[tuple[str, str]] | None = None
    threshold: float = 0.0
    label_thresholds: dict[str, float] = {}
    language_thresholds: dict[str, float] = {}
    calibration: Calibration = Calibration()
    splitting: Splitting = Splitting()
    relabel: dict[str, str | None] = {}
    keep_labels: list[str] | None = None
    trained_on: list[str] | None = None
    training: dict[str, Any] = {}
    legacy: Legacy = Legacy()

    @model_validator(mode="after")
    def _names_only_labels(self) -> Self:
        for key in ("label_thresholds", "label_limits"):
            if unknown := sorted(set(getattr(self, key)) - set(self.labels)):
                raise ValueError(f"{key} names `{unknown[0]}`, which is not among the labels")
        return self

    def limits_of(self, label: str) -> Limits:
        """All the limits that hold for this label."""
        own = self.label_limits.get(label) or Limits()
        return Limits(
            max_span=min(filter(None, (self.max_span, own.max_span)), default=None),
            whole_words=self.whole_words or own.whole_words,
            blocks=self.splitting.blocks or own.blocks,
        )

    def with_limits(self, by_label: Mapping[str, Limits]) -> Self:
        """These settings with such limits for each label. What all labels share is stored once."""
        shared = Limits.widest(list(by_label.values()))
        further = {
            label: Limits(**{key: value for key, value in own if value != getattr(shared, key)})
            for label, own in by_label.items()
            if own != shared
        }
        return self.model_copy(
            update={
                "max_span": shared.max_span,
                "whole_words": shared.whole_words,
                "splitting": self.splitting.model_copy(update={"blocks": shared.blocks}),
                "label_limits": further,
            }
        )

    def save(self, folder: Path) -> None:
        """Write `gpner.json` in this folder."""
        (folder / SETTINGS_FILE).write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")


def read_settings(folder: Path) -> ModelSettings:
    """A model folder's `gpner.json`, in today's format."""
    path = folder / SETTINGS_FILE
    try:
        stored = json.loads(path.read_bytes())
        check_version(stored["format_version"], FORMAT_VERSION, str(path))
        return ModelSettings.model_validate(migrate(stored))
    except ValidationError as error:
        fault = error.errors()[0]
        raise damaged(path, f"{'.'.join(map(str, fault['loc'])) or 'settings'}: {fault['msg']}") from None
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise damaged(path, first_line(error)) from None


def is_export(folder: Path, settings: ModelSettings) -> bool:
    """Whether the folder is an ONNX export, even one that has lost its graph."""
    return (folder / ONNX_FILE).exists() or "export" in settings.training


def check_version(found: int, supported: int, location: str) -> None:
    """Refuse a file that a newer release wrote."""
    if found > supported:
        raise ModelError(
            f"has format version {found}, and this gpner reads up to {supported}", location, "Upgrade gpner to open it."
        )


def damaged(path: Path, reason: str) -> ModelError:
    """The error for a stored file that is missing or cannot be read."""
    problem = f"is damaged ({reason})" if path.exists() else "is missing"
    return ModelError(problem, str(path), "Copy the whole model folder again, or train it again.")


def find_model(name: str | Path) -> Path:
    """The folder of a model given as its folder, its run's folder or a Hugging Face hub name."""
    folder = Path(name).expanduser()
    if is_hub_name(str(name)) and "/" in str(name):
        folder = _download(str(name))
    for candidate in (folder, folder / "model"):
        if (candidate / SETTINGS_FILE).is_file():
            return candidate
    problem = f"is not a gpner model: it has no {SETTINGS_FILE}" if folder.exists() else "no such model folder"
    raise ModelError(problem, str(name), "`gpner train` saves its model in <output_dir>/model.")


def is_hub_name(name: str) -> bool:
    """Whether a model's name is for the hub. A mistyped local path, such as `runs/nwes`, is not."""
    path = Path(name)
    local = path.exists() or ("/" in name and path.parent.exists())
    return not local and re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name) is not None


def _download(name: str) -> Path:
    try:
        from huggingface_hub import snapshot_download

        return Path(snapshot_download(name, allow_patterns=["*.json", "*.safetensors", "*.onnx*", "*.txt"]))
    except Exception as error:  # The hub client raises its own errors and those of its HTTP library.
        raise ModelError(
            f"is not a folder here, and the Hugging Face hub did not give it: {first_line(error)}",
            name,
            login_hint(error) or "Check the name and the connection, or give a model folder.",
        ) from None

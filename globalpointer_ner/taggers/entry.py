"""One entry of a tagger file: the settings that all kinds share, and the kinds of value that they take."""

from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo

from globalpointer_ner.storage.model_folder import Precision, is_hub_name
from globalpointer_ner.taggers.protocol import Tagger


def _integer_as_text(value: Any) -> Any:
    if isinstance(value, bool | float):
        raise ValueError("should be in quotes, or YAML does not read it as text")
    return str(value) if isinstance(value, int) else value


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("should not be empty")
    return text


def beside_file(path: str, info: ValidationInfo) -> Path:
    """A path as written in the tagger file, whose folder is the context of validation."""
    return Path(info.context or ".") / Path(path).expanduser()


def _folder_or_name(name: str, info: ValidationInfo) -> str:
    path = beside_file(name, info)
    is_local = path.exists() or ("/" in name and path.parent.exists()) or not is_hub_name(name)
    return str(path) if is_local else name


Text = Annotated[str, BeforeValidator(_integer_as_text), AfterValidator(_not_blank)]
# A folder beside the tagger file, or else a name for a hub or a library to look up.
ModelName = Annotated[Text, AfterValidator(_folder_or_name)]
Probability = Annotated[float, Field(gt=0, lt=1)]


@dataclass(frozen=True)
class LoadOptions:
    """The caller's choices for every model in a file, as `load_tagger` describes them."""

    device: str = "auto"
    threads: int | None = None
    precision: Precision = "fp32"
    language: str | None = None


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, arbitrary_types_allowed=True)


class Entry(Settings):
    """A kind of tagger subclasses this, with a field of the kind's name. `keep_labels` sees the new names."""

    rename_labels: dict[Text, Text] = Field(default_factory=dict)
    keep_labels: list[Text] | None = Field(default=None, min_length=1)

    @abstractmethod
    def load(self, options: LoadOptions) -> Tagger:
        """The tagger, with its own labels. Optional libraries are imported here."""

    def paths(self) -> list[Path]:
        """The files and folders that it may read, which no output should replace."""
        return []


class ScoringEntry(Entry):
    """For a kind whose entities have probabilities. `threshold` sees the new names too."""

    threshold: Probability | dict[Text, Probability] | None = None

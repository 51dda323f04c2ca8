"""A first config for some data, with a quick, a balanced and a best way to train on it."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from globalpointer_ner.config import Config, Source
from globalpointer_ner.config.loading import config_from
from globalpointer_ner.config.schema import CONFIG_VERSION
from globalpointer_ner.config.yaml_text import dump_yaml
from globalpointer_ner.corpus.splits import Splits, read_splits
from globalpointer_ner.documents import labels_of
from globalpointer_ner.errors import Findings
from globalpointer_ner.io.catalog import DATASET_PREFIX, DATASETS
from globalpointer_ner.io.formats.hub import HUB_PREFIX
from globalpointer_ner.io.paths import is_saved_dataset
from globalpointer_ner.io.sources import source_files
from globalpointer_ner.training.planning.presets import count_tokens

TOKENS_A_WORD = 1.4
_SPLIT_NAMES = {"train": "train(ing)?", "dev": "dev|val|valid|validation|eval|testa", "test": "testb?"}
# The method that learns from each kind of text in other languages.
_METHOD_FOR = {"unlabeled": "self_training", "parallel": "translation_consistency"}


class FirstConfig(NamedTuple):
    """A config file's text, and what to tell the user about it."""

    text: str
    summary: str


def make_first_config(source: Source, findings: Findings, more_data: Mapping[str, Any] | None = None) -> FirstConfig:
    """A config for this source. The data is read as training would read it, so what is wrong with it shows now.

    Args:
        more_data: Other keys of the `data` section, such as `unlabeled`.
    """
    data = _data_section(source) | dict(more_data or {})
    methods = [method for key, method in _METHOD_FOR.items() if key in data]
    config = config_from({"data": data, **{method: {} for method in methods}})
    splits = read_splits(config.data, findings)
    labels = labels_of(splits.train)
    name = re.sub(r"\W+", "-", Path(source.path.removeprefix(DATASET_PREFIX)).stem).strip("-") or "model"
    minutes, choices = _choices(config, splits)
    summary = [f"{len(splits.train):,} training documents and {len(labels)} label{'' if len(labels) == 1 else 's'}."]
    summary += choices
    lines = [f"# {line}" for line in (*summary, "Every other setting is in gpner's docs/config.md.")]
    lines += [f"version: {CONFIG_VERSION}", f"output_dir: runs/{name}", "data:"]
    lines += [f"  {key}: {dump_yaml(value, inline=True)}" for key, value in data.items()]
    if splits.dev_held_out:
        lines.append("  # dev: dev.jsonl    # until it is given, a tenth of train is held out")
    if not splits.test:
        lines.append("  # test: test.jsonl  # scored once, with the best model")
    lines += ["training:", f"  minutes: {minutes}  # the balanced choice; the encoder and the steps follow from it"]
    lines += [f"{method}: {{}}" for method in methods]
    return FirstConfig("\n".join(lines) + "\n", "\n".join(summary))


def _choices(config: Config, splits: Splits) -> tuple[int, Sequence[str]]:
    """The balanced choice's minutes, and a line on each choice."""
    from globalpointer_ner.training.planning import costs
    from globalpointer_ner.training.planning.encoder_choice import choose_preset
    from globalpointer_ner.training.planning.length import default_epochs

    tokens = count_tokens(splits.train)
    scored = count_tokens([*splits.dev, *splits.test])

    def minutes(epochs: int) -> int:
        """The minutes that the largest encoder needs for these epochs."""
        seconds = costs.run_seconds(config, choose_preset(config, splits, math.inf), epochs * tokens, 3 * scored)
        return max(3, int(float(f"{seconds / 60:.2g}")))

    best = costs.DEFAULT_MINUTES if costs.has_gpu() else minutes(default_epochs(tokens, config.training.batch_tokens))
    balanced = min(costs.DEFAULT_MINUTES, math.ceil(best / 2))
    lines = ["Choices for `training.minutes` or --minutes. Speeds are roughly those of this CPU, before any export:"]
    for name, budget in (("quick", math.ceil(balanced / 5)), ("balanced", balanced), ("best", best)):
        choice = choose_preset(config, splits, budget)
        words = int(float(f"{costs.tagging_rate(choice) / TOKENS_A_WORD:.2g}"))
        lines.append(
            f"  {name:<8} {budget:>4} minutes  {choice.megabytes:>5,} MB download  {words:>6,} words/s  {choice}"
        )
    return balanced, lines


def _data_section(source: Source) -> dict[str, Any]:
    path = Path(source.path).expanduser()
    name = source.path.removeprefix(DATASET_PREFIX)
    if name in DATASETS and not path.exists():
        return {"dataset": name}
    if (name.startswith(HUB_PREFIX) and name.count(":") == 1) or (path / "dataset_dict.json").is_file():
        return {"dataset": name if "/" in name else f"./{name}"}
    options = source.model_dump(exclude_defaults=True)
    groups = _named_splits(source) if path.is_dir() and not is_saved_dataset(path) else None
    section = {}
    for split, paths in (groups or {"train": [source.path]}).items():
        entries = [options | {"path": each} if len(options) > 1 else each for each in paths]
        section[split] = entries if len(entries) > 1 else entries[0]
    return section


def _named_splits(source: Source) -> dict[str, list[str]] | None:
    """A folder's files or subfolders by split, if the name of each says which it is."""
    folder = Path(source.path).expanduser()
    groups: dict[str, list[str]] = {split: [] for split in _SPLIT_NAMES}
    for child in dict.fromkeys(file.relative_to(folder).parts[0] for file in source_files(source)):
        named = [split for split, word in _SPLIT_NAMES.items() if re.search(rf"({word})(?![a-z])", child.lower())]
        if len(named) != 1:
            return None
        groups[named[0]].append(str(Path(source.path) / child))
    return {split: paths for split, paths in groups.items() if paths} if groups["train"] else None

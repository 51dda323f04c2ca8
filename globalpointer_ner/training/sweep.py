"""Train arms by seeds, and compare them. Finished runs are read back, so a sweep can stop and go on at any time."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from globalpointer_ner.config import Config, apply_overrides, load_config, parse_override, read_yaml
from globalpointer_ner.config.loading import Change, with_changes
from globalpointer_ner.errors import ConfigError, Interrupted, RunError, UsageError, logger
from globalpointer_ner.evaluation.seeds import compare_arms
from globalpointer_ner.progress import progress_bar
from globalpointer_ner.storage.model_files import remove_model
from globalpointer_ner.training.launch import from_first_process, is_main_process
from globalpointer_ner.training.run import train
from globalpointer_ner.training.run_folder import RunFolder

FORMAT_VERSION = 1
Arms = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Trial:
    """One run of a sweep: an arm with one seed."""

    arm: str
    config: Config


def read_arms(path: Path | None, vary: Sequence[str]) -> Arms:
    """Named arms from a file, each a mapping of dotted keys to values, crossed with every `KEY=A,B,...`."""
    named = {str(name): changes or {} for name, changes in read_yaml(path).items()} if path else {"": {}}
    if not named or not all(isinstance(changes, dict) for changes in named.values()):
        raise ConfigError("should map each arm's name to its settings", str(path), "As in: rdrop: {rdrop.weight: 0.3}")
    axes = [list(named.items())]
    for option in vary:
        key, _, text = option.partition("=")
        if not text.strip():
            raise UsageError("expected KEY=A,B,...", f"--vary {option}", "For example: rdrop.weight=0,0.1,0.3")
        key, values = parse_override(f"{key}=[{text}]")
        axes.append([(f"{key}={value}", {key: value}) for value in values])
    arms: Arms = {}
    for combination in itertools.product(*axes):
        name = " ".join(filter(None, (name for name, _ in combination))) or "base"
        if _slug(name) in map(_slug, arms):
            raise UsageError(f"two arms are both `{_slug(name)}`", hint="Give each value or name once.")
        arms[name] = {key: value for _, changes in combination for key, value in changes.items()}
    return arms


def plan_trials(config_path: Path, overrides: Sequence[str], arms: Arms, seeds: int) -> tuple[Path, list[Trial]]:
    """The sweep's folder and its runs, seed by seed, every config checked before the first is trained."""
    common = list(map(parse_override, overrides))
    base = load_config(config_path, common)
    folder = Path(base.output_dir).expanduser() / "sweep"
    configs = {name: load_config(config_path, _on_top(common, changes)) for name, changes in arms.items()}
    trials = []
    for seed, (name, config) in itertools.product(range(base.seed, base.seed + seeds), configs.items()):
        own = {"seed": seed, "output_dir": str(folder / _slug(name) / f"seed-{seed}")}
        trials.append(Trial(name, with_changes(config, own)))
    return folder, trials


def run_trials(trials: Sequence[Trial], overwrite: bool, keep_models: bool) -> None:
    """Train each trial that has not finished.

    With `overwrite`, all earlier runs go before the first new one begins, so a stopped sweep never mixes old and new.
    """
    folders = [RunFolder(trial.config.output_dir) for trial in trials]
    for folder in folders if overwrite and is_main_process() else ():
        with folder.locked():
            folder.clear()
    for number, (trial, folder) in enumerate(zip(trials, folders, strict=True), 1):
        logger.info("Run %d of %d: %s, seed %d", number, len(trials), trial.arm, trial.config.seed)
        try:
            with progress_bar("Step") as on_step:
                if train(trial.config, not overwrite, overwrite, on_step) and not keep_models:
                    remove_model(folder.model)
        except (Interrupted, RunError) as error:
            if "--resume" in (error.hint or ""):
                error.hint = "Run the same command again, without any --overwrite, to continue."
            raise
        from_first_process(partial(_require_dev, folder))


def summarise(arms: Arms, trials: Sequence[Trial]) -> dict[str, Any]:
    """The content of `sweep.json`, from trials that have finished."""
    runs: dict[str, list[dict[str, float]]] = {name: [] for name in arms}
    for trial in trials:
        runs[trial.arm].append(dict(_measures(RunFolder(trial.config.output_dir))))
    compared = compare_arms(runs)
    return {
        "format_version": FORMAT_VERSION,
        "seeds": sorted({trial.config.seed for trial in trials}),
        "best": max(arms, key=lambda name: compared[name]["dev_f1"]["mean"]),
        "arms": [{"name": name, "settings": arms[name], "measures": compared[name]} for name in arms],
    }


def _require_dev(folder: RunFolder) -> None:
    if "dev" not in folder.read(folder.summary):
        raise UsageError("these runs have no dev data, so none can be called best", hint="Give `data.dev`.")


def _on_top(common: Sequence[Change], arm: Mapping[str, Any]) -> list[Change]:
    """An arm's changes after those for all arms. A whole section that it sets keeps what they set inside it."""
    changes = list(common)
    for dotted, value in arm.items():
        inside: Any = apply_overrides({}, changes)
        for key in dotted.split("."):
            inside = inside.get(key) if isinstance(inside, dict) else None
        changes.append((dotted, _merged(dotted, inside, value)))
    return changes


def _merged(dotted: str, earlier: Any, later: Any) -> Any:
    if isinstance(earlier, dict) and isinstance(later, str) and dotted in ("data.train", "data.dev", "data.test"):
        later = {"path": later}
    if not isinstance(earlier, dict) or not isinstance(later, dict):
        return later
    return earlier | {key: _merged(f"{dotted}.{key}", earlier.get(key), value) for key, value in later.items()}


def _measures(folder: RunFolder) -> Iterator[tuple[str, float]]:
    summary = folder.read(folder.summary)
    yield from ((name, summary[name]) for name in ("train_seconds", "steps", "threshold"))
    for split in ("dev", "test"):
        yield from (
            (f"{split}_{name}", summary[split][name]) for name in ("f1", "precision", "recall") if split in summary
        )
    test: Mapping[str, Any] = summary.get("test", {})
    if "inner" in test:
        yield "test_inner_recall", test["inner"]["recall"]
    if len(test.get("languages", ())) > 1:
        yield from ((f"test_f1_{language}", scores["f1"]) for language, scores in test["languages"].items())
    if agreement := summary.get("agreement"):
        for language, values in agreement["languages"].items():
            yield from ((f"{name}_{language}", values[name]) for name in ("agreement", "agreement_with_entities"))
        if agreement["probe_accuracy"] is not None:
            yield "probe_accuracy", agreement["probe_accuracy"]
    late = [event for event in folder.events() if event["step"] > summary["steps"] / 2 and "adversary_target" in event]
    if late:
        ratios = [event["adversary_loss"] / event["adversary_target"] for event in late]
        yield "adversary_loss_over_target", sum(ratios) / len(ratios)


def _slug(name: str) -> str:
    return re.sub(r"[^\w.=+-]+", "_", name).strip("._") or "arm"

"""Released names that have moved, and the import hook that keeps each importable from its old place."""

import importlib
import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

# Old module: {new module: the names that went there}. `old=new` is one that was renamed too.
MOVED: dict[str, dict[str, str]] = {
    "data.detection": {"data.formats.brat": "is_brat"},
    "data.formats.brat": {"data.formats.brat": "write_brat=write"},
    "data.formats.span_records": {
        "data.formats.doccano": "to_doccano",
        "data.formats.records": "first_of",
        "data.formats.span_lists": "LABEL_FIELDS",
        "data.tables": "TEXT_FIELDS",
    },
    "data.formats.span_table": {"data.formats.span_table": "write_span_table=write"},
    "data.reading": {"data.offsets": "whole_number"},
    "data.tags": {"data.words": "join_words locate_words"},
    "encoding.encoders": {"training.speed": "has_gpu"},
    "cli.console": {"progress": "training_progress duration"},
    "cli.options": {"cli.options": "Threshold=Thresholds"},
    "cli.systems": {"api.systems": "System"},
    "config.loading": {"config.yaml_text": "MAX_CONFIG_BYTES MAX_YAML_DEPTH MAX_YAML_VALUES"},
    "config.schema": {"config.source": "Unit"},
    "training.building": {
        "training.network": "build_model RDROP_DROPOUT=FALLBACK_DROPOUT",
        "training.optimiser": "build_optimiser",
        "training.distributed": "resolve_precision BF16_WIDTH",
    },
    "training.conduct": {"training.distributed": "start_accelerator"},
    "training.consistency": {
        "training.methods.vat": "virtual_adversary PROBE_SHARE",
        "training.methods.self_training": "pseudo_label_loss DOUBTFUL",
        "training.methods.translation": "aligned_divergence summarise translation_divergence MOST_COUNTED CERTAIN",
        "training.span_projection": "likeness match_tokens",
    },
    "training.finishing": {"training.summary": "finish=write_summary"},
    "training.loop": {"training.trainer": "fit Progress MOST_EVALUATIONS", "progress": "OnStep"},
    "training.plan": {"training.batching": "Packing Plan plan_epoch Row POOL_BATCHES"},
    "training.plots": {"training.methods.adversary": "plot_adversary"},
    "training.preparation": {
        "training.dataset": "prepare Prepared=Dataset",
        "training.methods": "check_methods",
        "training.recipe": "resolve_encoder default_epochs MIN_EPOCHS MAX_EPOCHS WANTED_STEPS",
    },
    "training.rates": {"training.optimiser": "Rates resolve_rates layer_rates schedule DEEP BOTTOM_SHARE"},
    "training.regularisers": {"training.methods.adversary": "RECENT_STEPS REHEARSAL_TOKENS"},
    "training.starter": {"training.first_config": "Starter starter_config", "training.costs": "EFFICIENCY"},
    "training.steps": {"training.batching": "Part Step Streams Kind=Stream"},
}
_PREFIX = f"{__package__}."


class _Forwarding(ModuleType):
    def __getattr__(self, name: str) -> Any:
        for module, names in MOVED[self.__name__.removeprefix(_PREFIX)].items():
            for old, _, new in (each.partition("=") for each in names.split()):
                if old == name:
                    return getattr(importlib.import_module(_PREFIX + module), new or old)
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")


class _Gone(Loader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Forwarding(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """There is no file to run."""


class _Remaining(SourceFileLoader):
    create_module = _Gone.create_module


class _Finder(MetaPathFinder):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not name.startswith(_PREFIX) or name.removeprefix(_PREFIX) not in MOVED:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None:
            return ModuleSpec(name, _Gone())
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Remaining(name, spec.loader.path)
        return spec


def forward_moved_names() -> None:
    sys.meta_path.insert(0, _Finder())

import typing

import pytest
from pydantic import BaseModel

from globalpointer_ner.config import Config, load_config
from globalpointer_ner.training.sweep import plan_trials, read_arms

from support.corpus import ROOT

EXPERIMENTS = ROOT / "scripts/benchmarks/experiments"


@pytest.mark.parametrize(
    "path", sorted([*ROOT.glob("configs/*"), *EXPERIMENTS.glob("*.yaml")]), ids=lambda path: path.name
)
def test_a_shipped_config_loads(path):
    assert load_config(path).output_dir == f"runs/{path.stem}"


@pytest.mark.parametrize("path", sorted(EXPERIMENTS.glob("arms/*.yaml")), ids=lambda path: path.name)
def test_shipped_arms_fit_the_configs_that_they_name(path):
    named = [word.rstrip(".,") for word in path.read_text().split("\n")[0].split() if ".yaml" in word]
    assert named
    for config in named:
        _, trials = plan_trials((ROOT if "/" in config else EXPERIMENTS) / config, [], read_arms(path, []), 1)
        assert len({trial.config.model_dump_json(exclude={"output_dir"}) for trial in trials}) == len(trials) > 1


def test_every_setting_is_documented():
    def names(annotation):
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            for name, field in annotation.model_fields.items():
                yield from (name, *names(field.annotation))
        for inner in typing.get_args(annotation):
            yield from names(inner)

    manual = "".join((ROOT / "docs" / page).read_text() for page in ("config.md", "methods.md", "data.md"))
    assert {name for name in names(Config) if f"`{name}`" not in manual} == set()

"""Render the report and the try-it page, each as one file that needs nothing else."""

from typing import Any

import jinja2


def render(template: str, **values: Any) -> str:
    """Every value is escaped, so users' text stays text."""
    loader = jinja2.PackageLoader("globalpointer_ner.evaluation")
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["percent"] = lambda share: f"{100 * share:.1f}"
    environment.filters["number"] = lambda count: f"{count:,}"
    return environment.get_template(template).render(values).encode(errors="replace").decode()

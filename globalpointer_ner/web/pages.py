"""Render a page as one file that needs nothing else."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2

from globalpointer_ner.errors import logger
from globalpointer_ner.storage import atomic


def render(template: str, **values: Any) -> str:
    """The template's HTML. Every value is escaped, so users' text stays text."""
    loader = jinja2.PackageLoader("globalpointer_ner.web")
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)

    def import_map(*folders: str) -> dict[str, dict[str, str]]:
        """The scripts of these folders as `data:` addresses, so that they import each other by name with no server."""
        names = [name for name in loader.list_templates() if name.startswith(folders) and name.endswith(".js")]
        sources = {name: loader.get_source(environment, name)[0] for name in names}
        return {"imports": {name: f"data:text/javascript,{quote(source)}" for name, source in sources.items()}}

    environment.globals["import_map"] = import_map
    environment.filters["percent"] = lambda fraction: f"{100 * fraction:.1f}"
    environment.filters["points"] = lambda difference: f"{100 * difference:+.1f}"
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":"), "allow_nan": False}
    return environment.get_template(template).render(values).encode(errors="replace").decode()


def write_page(html: str, path: str | os.PathLike[str]) -> None:
    with atomic.write_file(Path(path).expanduser()) as stream:
        stream.write(html)
    logger.info("Wrote %s", path)

"""Draw the manual's plots. Each takes its figures from the table just above it in docs/results.md."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

DOCS = Path(__file__).resolve().parents[2] / "docs"
COLOURS = {"gpner": "C0", "spaCy": "C1", "Flair": "C2", "pipeline": "C3"}

Rows = list[dict[str, str]]


def table_above(page: str, image: str) -> Rows:
    blocks = page[: page.index(f"(images/{image})")].split("\n\n")
    lines = next(block for block in reversed(blocks) if block.startswith("|")).splitlines()
    header, _, *rows = ([cell.strip(" *") for cell in line.strip("|").split("|")] for line in lines)
    return [dict(zip(header, row, strict=True)) for row in rows]


def number(cell: str) -> float:
    return float(re.findall(r"\d[\d,.]*", cell)[0].replace(",", ""))


def log_scale(axes: Any, label: str, ticks: list[float]) -> None:
    axes.set(xscale="log", xlabel=label, xticks=ticks)
    axes.xaxis.set(major_formatter=StrMethodFormatter("{x:,g}"), minor_formatter=NullFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)


def minutes(figure: Figure, rows: Rows) -> None:
    names = list(dict.fromkeys(row["Data"] for row in rows))
    for axes, name in zip(figure.subplots(1, len(names), sharey=True), names, strict=True):
        for tagger in ("gpner", "spaCy", "Flair"):
            own = [row for row in rows if row["Data"] == name and row[tagger]]
            points = [number(row["Seconds"]) / 60 for row in own], [number(row[tagger]) for row in own]
            axes.plot(*points, "o-", color=COLOURS[tagger], label=tagger)
        log_scale(axes, "Minutes of training, on one core", [1, 2, 5, 10, 30])
        axes.set_xlim(0.8, 1.3 * max(number(row["Seconds"]) / 60 for row in rows if row["Data"] == name))
        axes.set_title(f"CoNLL-2003, {name.lower()}")
    figure.axes[0].set_ylabel("Test F1")
    figure.axes[-1].legend(frameon=False, loc="lower right")


def speed(figure: Figure, rows: Rows) -> None:
    axes = figure.subplots()
    for row in rows:
        name, rate = row["Model"].replace("`", ""), number(row["Words/s"])
        colour = next((colour for tool, colour in COLOURS.items() if tool in name), COLOURS["gpner"])
        if not row["Test F1"]:
            axes.axvline(rate, color=colour, ls=":")
            axes.text(1.05 * rate, 0.05, f"{name} (other labels)", transform=axes.get_xaxis_transform(), fontsize=9)
            continue
        point = rate, number(row["Test F1"])
        axes.plot(*point, "o", color=colour)
        offset = (0, 7 if colour == COLOURS["gpner"] else -15)
        axes.annotate(name, point, xytext=offset, textcoords="offset points", ha="center", fontsize=9)
    log_scale(axes, "Words a second, on one core", [100, 300, 1000, 3000, 10_000, 30_000, 100_000])
    axes.margins(0.18, 0.15)
    axes.set(ylabel="Test F1", title="CoNLL-2003, from 1,000 labelled sentences unless a name says otherwise")


def divergences(figure: Figure, rows: Rows) -> None:
    names = list(dict.fromkeys(row["Data"] for row in rows))
    columns = [column for column in rows[0] if column[0].isdigit()]
    weights = list(map(number, columns))
    for axes, name in zip(figure.subplots(1, len(names)), names, strict=True):
        own = [row for row in rows if row["Data"] == name]
        for row in own:
            axes.plot(weights, [number(row[column]) for column in columns], "o-", label=row["KL"])
        axes.axhline(number(own[0]["None"]), color="grey", ls=":", label="No R-Drop")
        log_scale(axes, "R-Drop's weight", weights)
        axes.set_title(name)
    figure.axes[0].set_ylabel("Dev F1")
    figure.axes[0].legend(frameon=False)


def main() -> None:
    page = (DOCS / "results.md").read_text(encoding="utf-8")
    plots: list[Callable[[Figure, Rows], None]] = [minutes, speed, divergences]
    for draw in plots:
        figure, image = Figure(figsize=(9, 3.6), layout="constrained"), f"{draw.__name__}.png"
        draw(figure, table_above(page, image))
        figure.savefig(DOCS / "images" / image, dpi=100)


if __name__ == "__main__":
    main()

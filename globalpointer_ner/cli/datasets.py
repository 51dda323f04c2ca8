"""`gpner datasets`"""

from typing import Annotated

from typer import Argument

from globalpointer_ner.cli import console


def datasets(name: Annotated[str | None, Argument(help="Fetch this one.")] = None) -> None:
    """List the named public datasets with their credit and licence, or fetch one into GPNER_DATA_DIR."""
    from globalpointer_ner.io.catalog import DATASETS, fetch, find_dataset

    if name is None:
        rows = ([key, each.language, each.about, each.credit, each.licence] for key, each in DATASETS.items())
        console.print_table(["name", "language", "about", "credit", "licence"], rows, text_columns=5)
        return
    dataset = find_dataset(name)
    console.say(f"{name}: {dataset.about}\ncredit: {dataset.credit}\nlicence: {dataset.licence}")
    for split in dataset.splits:
        files = fetch(name, split)
        where = files[0] if len(files) == 1 else f"{len(files)} files in {files[0].parent}"
        console.say(f"dataset:{name}:{split}  {where}")

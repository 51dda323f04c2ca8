"""Write xSID's English training text without its repeats and without the texts of its test and validation sets.

xSID is by van der Goot et al. 2021, CC BY-SA 4.0. FOLDER holds `LANG.test.conll`, `LANG.valid.conll`, and
`en_train/text.en` with `en_train/label.en`. The other files that the xSID experiment reads are converted too.

python scripts/prepare_xsid.py FOLDER runs/xsid-data
"""

import argparse
from pathlib import Path

from globalpointer_ner.config import Source
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import Findings
from globalpointer_ner.io.sources import read_labelled
from globalpointer_ner.io.writing import write_documents


def key(document: Document) -> str:
    return "".join(document.text.lower().split())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("output", type=Path)
    arguments, findings = parser.parse_args(), Findings()
    folder = arguments.folder
    sets = {path.stem: read_labelled([Source(path=str(path))], findings) for path in folder.glob("*.conll")}
    # One tag in the training file is malformed.
    options = {"tags": str(folder / "en_train/label.en"), "rename_tags": {"Orecurring_datetime": "O"}}
    train = read_labelled([Source(path=str(folder / "en_train/text.en"), **options)], findings)
    held = {key(document) for document in sets["en.test"] + sets["en.valid"]}
    sets["en.train"] = list({key(document): document for document in train if key(document) not in held}.values())
    for name, documents in sets.items():
        write_documents(documents, "jsonl", arguments.output / f"{name}.jsonl", findings)
    print(f"Kept {len(sets['en.train']):,} of {len(train):,} training texts.")


if __name__ == "__main__":
    main()

"""Named public datasets: who made them, on what terms, and how to fetch and read them."""

import csv
import fnmatch
import os
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from globalpointer_ner.config import Source
from globalpointer_ner.errors import DataError, first_line, logger, suggest

DATASET_PREFIX = "dataset:"
SAMPLE = "sample"
_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Dataset:
    """`splits` gives each split's files as a pattern over `downloads.tsv`; `options` are those of a source."""

    language: str
    about: str
    credit: str
    licence: str
    splits: dict[str, str]
    options: dict[str, Any] = field(default_factory=dict)


def _splits(pattern: str, **names: str) -> dict[str, str]:
    return {split: pattern.format(name) for split, name in names.items()}


_CONLL = {"train": "train", "dev": "testa", "test": "testb"}
_USUAL = {"train": "train", "dev": "dev", "test": "test"}
_CONLL2003 = "Tjong Kim Sang & De Meulder 2003"
_CONLL2002_TERMS = "research within the shared task only; no commercial use"

DATASETS = {
    SAMPLE: Dataset(
        "en", "Embedded demonstration; nested", "Model-written and model-labelled", "as gpner",
        _splits("sample/{}.jsonl", **_USUAL),
    ),
    "conll2003": Dataset(
        "en", "News", f"{_CONLL2003}; Reuters text", "needs a data use agreement; do not redistribute",
        _splits("conll2003_en/eng.{}", **_CONLL),
    ),
    "conll2003-de": Dataset(
        "de", "News", f"{_CONLL2003}; Frankfurter Rundschau text", "third-party copyright; do not redistribute",
        _splits("conll2003_de/deu.{}", dev="testa", test="testb"), {"encoding": "latin-1"},
    ),
    "conll2002-es": Dataset(
        "es", "News", "Tjong Kim Sang 2002; UPC and UB", _CONLL2002_TERMS, _splits("conll2002/esp.{}", **_CONLL)
    ),
    "conll2002-nl": Dataset(
        "nl", "News", "Tjong Kim Sang 2002; University of Antwerp", _CONLL2002_TERMS,
        _splits("conll2002/ned.{}", **_CONLL),
    ),
    "cluener": Dataset(
        "zh", "News; no public test labels", "CLUE team; Xu et al. 2020", "not stated",
        _splits("cluener/{}.json", train="train", dev="dev"),
    ),
    "wnut17": Dataset(
        "en", "Social media", "Derczynski et al. 2017", "CC BY 4.0",
        _splits("wnut17/{}", train="wnut17train.conll", dev="emerging.dev.conll", test="emerging.test.annotated"),
    ),
    "germeval2014": Dataset(
        "de", "Wikipedia and news; nested", "Benikova, Biemann & Reznicek 2014", "not stated in this copy",
        _splits("germeval2014/germ.{}.iob2", **_USUAL),
    ),
    "ewt-nner": Dataset(
        "en", "Web text; nested", "Barbara Plank 2021", "not stated", _splits("ewt_nner/*_{}.conll", **_USUAL)
    ),
    "resume": Dataset("zh", "Résumés", "Zhang & Yang 2018", "not stated", _splits("resume/{}.char.bmes", **_USUAL)),
    "weibo": Dataset(
        "zh", "Social media", "Peng & Dredze 2015; He & Sun 2017", "annotations CC BY-SA 3.0; text under Weibo's terms",
        _splits("weibo/weiboNER_2nd_conll.{}", **_USUAL), {"position_digits": True},
    ),
    # LitBank's files come without a split. Ours is by book, and so needs no list of names.
    "litbank": Dataset(
        "en", "Fiction, whole documents; nested; our split by book", "Bamman, Popat & Shen 2019", "CC BY 4.0",
        {"train": "litbank/[1-46]*", "dev": "litbank/[89]*", "test": "litbank/[57]*"},
    ),
    "mit-restaurant": Dataset(
        "en", "Spoken requests; dev and test halve the usual test set", "MIT SLS; Liu et al. 2013", "not stated",
        _splits("mit_restaurant/restaurant{}.bio", train="train", dev="valid", test="test"),
    ),
    **{
        f"europarl-{language}": Dataset(
            language, "Parliament; parallel", "Agerri et al. 2018; labelled by Nora Aranberri",
            "no known restrictions", {"test": f"europarl_ner/{language}-*"},
        )
        for language in ("en", "de", "es")
    },
    **{
        f"pud-{language}": Dataset(
            language, "News and Wikipedia; parallel", "Universal NER; Mayhew et al. 2024", "CC BY-SA 3.0",
            {"test": f"uner_pud/{language}_pud-*"},
        )
        for language in ("en", "de", "pt")
    },
}  # fmt: skip


def find_dataset(name: str) -> Dataset:
    if name not in DATASETS:
        raise DataError(f"there is no dataset named `{name}`", hint=suggest(name, DATASETS))
    return DATASETS[name]


def dataset_sources(source: Source) -> list[Source]:
    """The files that `dataset:NAME:SPLIT` stands for, fetched if they are missing."""
    name, _, split = source.path.removeprefix(DATASET_PREFIX).partition(":")
    dataset = find_dataset(name)
    if split not in dataset.splits:
        raise DataError(f"needs a split, as in {DATASET_PREFIX}{name}:dev", source.path, suggest(split, dataset.splits))
    options = {"language": dataset.language, **dataset.options}
    return [Source(path=str(path), **options) for path in fetch(name, split) if path.suffix != ".ann"]


def data_folder() -> Path:
    if named := os.environ.get("GPNER_DATA_DIR"):
        return Path(named).expanduser()
    import pooch

    return Path(pooch.os_cache("gpner"))


def downloads() -> list[dict[str, str]]:
    with (_HERE / "downloads.tsv").open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


def fetch(name: str, split: str) -> list[Path]:
    """A split's files, each checked against its checksum. Nothing is written when they are already there."""
    dataset = find_dataset(name)
    if name == SAMPLE:
        return [_HERE / dataset.splits[split]]
    import pooch

    rows = [row for row in downloads() if fnmatch.fnmatchcase(row["file"], dataset.splits[split])]
    paths = [data_folder() / row["file"] for row in rows]
    if not all(path.is_file() for path in paths):
        logger.info("Downloading %s (%s). Licence: %s.", name, dataset.credit, dataset.licence)
    for row, path in zip(rows, paths, strict=True):
        if not path.is_file():
            _download(row, path)
        if pooch.file_hash(str(path)) != row["sha256"]:
            raise DataError("does not match its checksum", str(path), "Move it away, and it will be fetched again.")
    return paths


def _download(row: dict[str, str], path: Path) -> None:
    import pooch

    level = pooch.get_logger().level
    pooch.get_logger().setLevel("WARNING")
    try:
        if not row["zip_member"]:
            pooch.retrieve(row["url"], row["sha256"], path.name, path.parent)
            return
        with zipfile.ZipFile(pooch.retrieve(row["url"], row["zip_sha256"], path=path.parent)) as archive:
            draft = path.with_name(f".{path.name}.partial")
            draft.write_bytes(archive.read(row["zip_member"]))
            draft.replace(path)
    except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
        hint = f"Put the file at {path} yourself, or point GPNER_DATA_DIR to a folder that has it."
        raise DataError(f"could not be downloaded: {first_line(error)}", row["url"], hint) from None
    finally:
        pooch.get_logger().setLevel(level)

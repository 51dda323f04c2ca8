import hashlib
import io
import zipfile

import pytest

from globalpointer_ner.documents import inner_spans
from globalpointer_ner.errors import DataError
from globalpointer_ner.io import catalog

from support.corpus import PUBLIC, mentions, needs_public_data, read
from support.running import gpner
from support.serving import file_server

CONTENT = b"Ann B-PER\n"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The files that a loopback server gives out for `wnut17`, one of them in a zip."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("inner/dev", CONTENT)
    files = {"/plain": CONTENT, "/packed.zip": packed.getvalue()}
    plain, zipped = (hashlib.sha256(content).hexdigest() for content in files.values())
    with file_server(lambda path: path in files and (files[path], {})) as address:
        row = {"sha256": plain, "url": f"{address}/plain", "zip_member": "", "zip_sha256": zipped}
        rows = [row | {"file": file} for file in catalog.DATASETS["wnut17"].splits.values()]
        rows[1] |= {"url": f"{address}/packed.zip", "zip_member": "inner/dev"}
        monkeypatch.setattr(catalog, "downloads", lambda: rows)
        monkeypatch.setenv("GPNER_DATA_DIR", str(tmp_path))
        yield files


def test_a_dataset_is_fetched_once_with_its_credit(served):
    result = gpner("datasets", "wnut17")
    assert result.status == 0 and "Derczynski" in result.out and "CC BY 4.0" in result.out
    served.clear()
    for split in ("train", "dev", "test"):
        assert list(map(mentions, read(f"dataset:wnut17:{split}"))) == [[("Ann", "PER")]]


@pytest.mark.parametrize("change", [{"/plain": b"other"}, {}])
def test_a_wrong_or_missing_download_is_refused_and_not_kept(served, tmp_path, change):
    served.clear()
    served.update(change)
    gpner("datasets", "wnut17").refused("could not be downloaded", "GPNER_DATA_DIR")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_changed_local_file_is_refused(served):
    catalog.fetch("wnut17", "train")[0].write_text("Ann B-LOC\n")
    with pytest.raises(DataError, match="checksum"):
        read("dataset:wnut17:train")


def test_the_list_names_every_dataset_and_a_typo_gets_the_nearest():
    listed = gpner("datasets").out
    assert all(name in listed and each.licence in listed for name, each in catalog.DATASETS.items())
    gpner("datasets", "conl2003").refused("Did you mean `conll2003`")


def test_the_sample_is_varied_and_nested():
    documents = [each for split in ("train", "dev", "test") for each in read(f"dataset:sample:{split}")]
    assert len({each.text for each in documents}) == len(documents) > 400
    assert sum(len(inner_spans(each.spans)) for each in documents) > 50


@needs_public_data
@pytest.mark.parametrize("name", catalog.DATASETS)
def test_each_named_dataset_is_found_in_the_public_folder(name, monkeypatch):
    monkeypatch.setenv("GPNER_DATA_DIR", str(PUBLIC))
    splits = catalog.DATASETS[name].splits
    assert all(catalog.fetch(name, split) for split in splits)
    assert any(each.spans for each in read(f"dataset:{name}:{list(splits)[-1]}"))

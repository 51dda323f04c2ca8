"""Every public file against the counts in the README beside it, which another reader made."""

import re

import pytest

from support.corpus import PUBLIC, needs_public_data, read

pytestmark = needs_public_data
README = (PUBLIC / "README.md").read_text() if (PUBLIC / "README.md").exists() else ""
ROWS = re.findall(r"^\| (\S+) \| ([\d,]+) \| ([\d,]+) \| (\d+) \|", README, re.MULTILINE)


@pytest.mark.parametrize(("name", "units", "entities", "labels"), ROWS, ids=[row[0] for row in ROWS])
def test_counts_with_no_format_named(name, units, entities, labels):
    expected, path, options = [int(count.replace(",", "")) for count in (units, entities, labels)], PUBLIC / name, {}
    if name == "xsid/en_train":
        path, options = path / "text.en", {"tags": str(path / "label.en"), "rename_tags": {"Orecurring_datetime": "O"}}
    if name.startswith("conll2003_de"):
        options = {"encoding": "latin-1"}
    documents = read(path, **options)
    found = [span.label for document in documents for span in document.spans]
    if "labelstudio" in name:  # The README also counts cancelled work.
        assert 0 < len(documents) < expected[0] and 0.95 * expected[1] < len(found) < expected[1]
    else:
        assert [len(documents), len(found), len(set(found))] == expected

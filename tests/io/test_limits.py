"""Large, packed and piped input."""

import gzip
import json
import os
import sys
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from globalpointer_ner.config import Source
from globalpointer_ner.errors import DataError, Findings
from globalpointer_ner.io import files, paths
from globalpointer_ner.io.formats import json_values
from globalpointer_ner.io.sources import read_documents

from support.corpus import read


@pytest.mark.parametrize(("start", "filling"), [(b'[{"text": "', b"a"), (b'{"text": "', b"a"), (b"[", b" \n")])
def test_a_gzipped_record_past_the_limit_is_refused_without_unpacking_it(tmp_path, monkeypatch, start, filling):
    for module in (files, json_values):
        monkeypatch.setattr(module, "MAX_RECORD_CHARACTERS", 2_000_000)
    # Whatever unpacked it to its end would find that end damaged.
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(start) + gzip.compress(filling * 1_000_000) * 10 + b"damage")
    with pytest.raises(DataError, match="a record is longer than 2,000,000"):
        read(tmp_path / "a.json.gz")


def test_an_archive_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    for module in (files, paths):
        monkeypatch.setattr(module, "MAX_UNPACKED_BYTES", 10_000)
    content = json.dumps([{"text": "Al"}] * 1000).encode()
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(content))
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.json", content)
    for name in ("a.json.gz", "a.zip"):
        with pytest.raises(DataError, match=f"{name}: is larger than 10,000 bytes when unpacked"):
            read(tmp_path / name)


@given(
    st.lists(
        st.fixed_dictionaries({"text": st.text('a🎉"]},\\\n'), "n": st.sampled_from([None, True, -1.5e-9, [[]]])})
    ),
    st.sampled_from([None, 1]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.integers(24, 60),
)
def test_an_array_is_read_the_same_wherever_its_blocks_end(tmp_path, monkeypatch, records, indent, newline, block):
    monkeypatch.setattr(files, "_BLOCK", block)
    written = json.dumps(records, indent=indent)
    (tmp_path / "a.json").write_bytes(written.replace("\n", newline).encode())
    found = read(tmp_path / "a.json")
    lines = [number for number, line in enumerate(written.split("\n"), 1) if line == " {"]
    lines = lines or [f"1 (record {number + 1})" if number else 1 for number in range(len(records))]
    assert [{"text": each.text, **each.extra} for each in found] == records
    assert [each.location for each in found] == [f"{tmp_path / 'a.json'}:{line}" for line in lines]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pipe that can be polled")
@pytest.mark.parametrize("form", ["{}\n", '{{"text": "{}"}}\n'])
def test_a_pipe_gives_each_line_as_it_comes(monkeypatch, form):
    theirs, ours = os.pipe()
    with os.fdopen(theirs) as stdin, os.fdopen(ours, "wb", buffering=0) as writer:
        monkeypatch.setattr(sys, "stdin", stdin)
        documents = read_documents(Source(path="-"), Findings(), labels=False)
        for text in ("Odo left", "Köln waits", "Al"):
            writer.write(form.format(text).encode())
            assert next(documents).text == text


def test_a_stray_byte_does_not_turn_utf8_into_latin1(tmp_path):
    (tmp_path / "a").write_bytes("Köln B-LOC\n".encode() * 9 + b"K\xf6ln B-LOC\n")
    with pytest.raises(DataError, match="a:10: is not UTF-8"):
        read(tmp_path / "a")

import json
import os
import shutil
import subprocess
import sys

import pytest

from globalpointer_ner import GpnerError, Recognizer
from globalpointer_ner.storage.model_files import own_files, publish, remove_model, replace_card

from support.corpus import ROOT

RELEASED = ROOT / "tests/stored/v1/export"
USERS = {".git/objects/ab": b"object", "notes.txt": b"mine", "config.json": b"{}"}


def save(folder, **changes):
    with publish(folder) as draft:
        for name, content in (contents(RELEASED) | changes).items():
            (draft / name).write_bytes(content)
    return folder


def contents(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def names(folder):
    return [path.name for path in folder.iterdir()]


def add_users_files(folder):
    for name, content in USERS.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
        (folder / name).chmod(0o400)


def test_weights_with_a_stretch_of_zeros_are_refused(tmp_path):
    with (save(tmp_path / "model") / "model.onnx").open("rb+") as stream:
        stream.seek(50_000)
        stream.write(bytes(64))
    with pytest.raises(GpnerError, match=r"model\.onnx: is damaged .*checksums"):
        Recognizer.load(tmp_path / "model")


def test_the_threshold_the_card_and_line_ends_may_change(tmp_path):
    folder = save(tmp_path / "model")
    (folder / "README.md").write_text("Mine")
    (folder / "gpner.json").write_text(json.dumps(json.loads((folder / "gpner.json").read_text()) | {"threshold": 3}))
    (folder / "tokenizer.json").write_bytes((folder / "tokenizer.json").read_bytes().replace(b"\n", b"\r\n"))
    assert Recognizer.load(folder).settings.threshold == 3


@pytest.mark.parametrize("released", [True, False])
def test_replacing_and_removing_touch_only_our_files(tmp_path, released):
    folder = shutil.copytree(RELEASED, tmp_path / "model") if released else save(tmp_path / "model", old=b"ours")
    add_users_files(folder)
    (folder / "README.md").write_text("Edited")
    (folder / "link").symlink_to("nowhere")
    save(folder)
    users = USERS | {"README.kept-1.md": b"Edited"}
    assert contents(folder) == contents(save(tmp_path / "fresh")) | users
    assert (folder / "link").is_symlink() and (folder / "notes.txt").stat().st_mode & 0o777 == 0o400
    remove_model(folder)
    remove_model(tmp_path / "fresh")
    assert contents(folder) == users and names(tmp_path) == ["model"]


def test_a_folder_that_never_held_a_model_has_nothing_of_ours(tmp_path):
    for name in ("config.json", "model.safetensors", "checksums.json"):
        (tmp_path / name).write_text("{}")
    assert own_files(tmp_path) == []


def test_a_list_cannot_claim_files_outside_its_folder(tmp_path):
    (tmp_path / "outside").touch()
    (save(tmp_path / "model") / "checksums.json").write_text('{"gpner_sha256": {"../outside": ""}}')
    remove_model(tmp_path / "model")
    assert (tmp_path / "outside").exists()


def test_a_card_that_we_update_is_still_ours_and_an_edited_one_is_left(tmp_path):
    card = save(tmp_path / "model") / "README.md"
    replace_card(card.parent, "With test scores")
    assert card in own_files(card.parent)
    card.write_text("Edited")
    replace_card(card.parent, "Newer")
    assert card.read_text() == "Edited"


KILLED = """
import os, sys
from pathlib import Path
from globalpointer_ner.storage import atomic
from globalpointer_ner.storage.model_files import publish

def kill_at(event, _, left=[int(sys.argv[2])]):
    if event in ("os.link", "os.rename", "os.remove", "os.rmdir"):
        left[0] -= 1
        if not left[0]:
            os._exit(9)

atomic._exchange = lambda *_: False
with publish(Path(sys.argv[1])) as draft:
    (draft / "gpner.json").write_text("new")
    sys.addaudithook(kill_at)
"""


@pytest.mark.parametrize("operations", [3, 6, 7, 10])
def test_a_kill_loses_nothing_of_the_users_and_the_next_write_tidies_up(tmp_path, operations):
    add_users_files(save(tmp_path / "model"))
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path / "model", str(operations)]).returncode == 9
    assert names(tmp_path) != ["model"]
    assert USERS.items() <= contents(save(tmp_path / "model")).items() and names(tmp_path) == ["model"]


def test_files_follow_the_umask(tmp_path):
    before = os.umask(0o027)
    try:
        with publish(tmp_path / "model") as draft:
            (draft / "model.safetensors").touch(0o600)
    finally:
        os.umask(before)
    assert {file.stat().st_mode & 0o777 for file in (tmp_path / "model").iterdir()} == {0o640}

import errno

import filelock
import pytest

from globalpointer_ner.storage import atomic


@pytest.mark.parametrize("can_swap", [True, False])
def test_a_folder_is_replaced_whole_or_not_at_all(tmp_path, monkeypatch, can_swap):
    if not can_swap:
        monkeypatch.setattr(atomic, "_exchange", lambda *_: False)
    for name in ("old", "new"):
        with atomic.write_folder(tmp_path / "model") as draft:
            (draft / name).touch()
    with pytest.raises(KeyboardInterrupt), atomic.write_folder(tmp_path / "model") as draft:
        (draft / "half").touch()
        raise KeyboardInterrupt
    assert [path.name for path in sorted(tmp_path.rglob("*"))] == ["model", "new"]


def test_recovery_restores_a_folder_that_a_kill_left_set_aside(tmp_path):
    for name in (".model.previous", ".model.123.partial"):
        (tmp_path / name).mkdir()
        (tmp_path / name / name).touch()
    atomic.recover(tmp_path)
    assert [path.name for path in sorted(tmp_path.rglob("*"))] == ["model", ".model.previous"]


def test_writing_through_a_link_keeps_the_link(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    with atomic.write_file(tmp_path / "link") as stream:
        stream.write("new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real").read_text() == "new"


def test_only_drafts_of_dead_writers_are_cleared(tmp_path):
    kept = {".out.notes.partial", ".other.1.partial"}
    for name in (*kept, ".out.1.partial", ".out.2.partial", ".out.2.writing", ".out.3.writing"):
        (tmp_path / name).touch()
    with atomic.write_file(tmp_path / "out") as slower:
        atomic.write_json(tmp_path / "out", "first")
        slower.write("last")
    assert (tmp_path / "out").read_text() == "last"
    assert {path.name for path in tmp_path.iterdir()} == {*kept, "out"}


def test_a_file_system_without_locks_is_written_to_and_keeps_other_drafts(tmp_path, monkeypatch):
    def no_locks(*_, **__):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(filelock.FileLock, "acquire", no_locks)
    (tmp_path / ".out.1.partial").touch()
    atomic.write_json(tmp_path / "out", 1)
    assert {path.name for path in tmp_path.iterdir()} == {".out.1.partial", "out"}


def test_a_private_file_stays_private_when_replaced(tmp_path):
    (tmp_path / "out").touch(0o600)
    atomic.write_json(tmp_path / "out", 1)
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o600

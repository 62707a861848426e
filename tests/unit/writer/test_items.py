"""The file writer, on Python's primitives and on sh's alike."""

import os
import subprocess
import sys

import pytest
from support.needs import need_root

from bootstrap.transport.fabric_connection import MasterConnection
from bootstrap.transport.host import LocalHost
from bootstrap.transport.shell_disk import ShellDisk
from bootstrap.writer import open_files
from bootstrap.writer.admin import members
from bootstrap.writer.disk import LocalDisk
from bootstrap.writer.items import Writer

BLOCK = {"kind": "block", "label": "lab", "content": "ours"}
OURS = b"# >>> labstrap lab >>>\nours\n# <<< labstrap lab <<<\n"


@pytest.fixture(params=["python", "sh"])
def write(request, tmp_path):
    disk = LocalDisk() if request.param == "python" else ShellDisk(MasterConnection(LocalHost()))
    writer = Writer(disk, str(tmp_path / "backups"))
    return lambda path, **item: writer.apply({"id": "x", "path": str(path), **item})


@pytest.mark.parametrize(
    ("theirs", "at", "edited"),
    [
        (b"caf\xe9\n", "end", b"caf\xe9\n" + OURS),
        (b"a\r\nb\r\n", "end", b"a\r\nb\r\n" + OURS.replace(b"\n", b"\r\n")),
        (b"no newline", "end", b"no newline\n" + OURS),
        (b"\xef\xbb\xbfa\n", "top", b"\xef\xbb\xbf" + OURS + b"a\n"),
        (b"#!/bin/sh\na\n", "top", b"#!/bin/sh\n" + OURS + b"a\n"),
    ],
)
def test_a_block_keeps_every_other_byte_and_can_be_taken_out(write, tmp_path, theirs, at, edited):
    file = tmp_path / "it's a file"
    file.write_bytes(theirs)
    file.chmod(0o640)
    first = write(file, **BLOCK, at=at)
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (edited, 0o640)
    assert write(file, **BLOCK, at=at).status == "unchanged"
    write(file, **BLOCK, state="absent", originals=[first.before])
    assert file.read_bytes() == theirs


def test_a_symlink_stays_a_symlink(write, tmp_path):
    (tmp_path / "real").write_text("")
    (tmp_path / "link").symlink_to("real")
    write(tmp_path / "link", **BLOCK)
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real").read_bytes() == OURS


@pytest.mark.parametrize(
    ("theirs", "mode", "cause"),
    [
        ("a\n# >>> labstrap lab >>>\nmine\n", 0o644, "line 2"),
        ("if true; then\n", 0o644, "bash finds it broken"),
        ("a\n", 0o444, "read-only"),
    ],
)
def test_a_broken_or_read_only_file_is_left_alone(write, tmp_path, theirs, mode, cause):
    file = tmp_path / "rc"
    file.write_text(theirs)
    file.chmod(mode)
    outcome = write(file, **BLOCK, validate=["bash", "-n"])
    assert outcome.status == "left_alone" and cause in outcome.message
    assert file.read_text() == theirs


def test_a_file_edited_after_the_preview_is_not_replaced(write, tmp_path):
    (tmp_path / "a").write_text("typed meanwhile")
    assert write(tmp_path / "a", kind="file", content="ours", expected="absent").status == "failed"
    assert (tmp_path / "a").read_text() == "typed meanwhile"


def edit_with_python(tmp_path):
    writer = Writer(LocalDisk(), str(tmp_path / "backups"))
    return writer.apply({"id": "x", "path": str(tmp_path / "rc"), **BLOCK})


def test_a_file_that_a_program_holds_open_is_not_replaced_under_it(tmp_path, monkeypatch):
    monkeypatch.setattr(open_files, "_SECONDS_TO_CLOSE", 0.1)
    with open(tmp_path / "rc", "a") as file:
        outcome = edit_with_python(tmp_path)
        file.write("theirs\n")
    assert outcome.status == "left_alone" and "open for writing" in outcome.message
    assert (tmp_path / "rc").read_text() == "theirs\n"


@pytest.mark.parametrize(
    ("how", "status", "result"), [("a", "changed", b"old\n" + OURS + b"late\n"), ("w", "failed", b"late\n")]
)
def test_a_write_in_the_moment_before_the_rename_is_kept(tmp_path, monkeypatch, how, status, result):
    file, replace, due = tmp_path / "rc", os.replace, [how]
    file.write_text("old\n")

    def racing(draft, path):
        if path == str(file) and due:
            with open(file, due.pop()) as late:
                late.write("late\n")
        replace(draft, path)

    monkeypatch.setattr(os, "replace", racing)
    assert (edit_with_python(tmp_path).status, file.read_bytes()) == (status, result)


def test_folders_get_their_mode_and_keep_an_inherited_setgid(write, tmp_path):
    tmp_path.chmod(0o2755)
    write(tmp_path / "a/b", kind="directory", mode="0750")
    assert (tmp_path / "a/b").stat().st_mode & 0o7777 == 0o2750


def test_work_as_a_member_ends_when_it_stalls():
    need_root()
    script = "import signal, time; from bootstrap.writer.admin import privileges\n"
    script += "signal.alarm(1); privileges.as_user('nobody', lambda: time.sleep(60))"
    assert (
        "Stalled" in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=30).stderr
    )


@pytest.mark.parametrize("key", ["sudo", "hosts"])
def test_an_exported_members_no_in_quotes_is_not_taken_for_yes(key):
    item = {"members": [{"user": "ada", "uid": 2000, key: "no"}], "local": True, "lab": "lab", "user": "root"}
    with pytest.raises(ValueError, match=f"ada's {key} must be a list"):
        members.expanded(item)

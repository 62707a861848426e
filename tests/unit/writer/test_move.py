"""Moving a folder while programs and people go on using it."""

import errno
import itertools
import os
import re
import shutil
import threading
import time
from pathlib import Path

import pytest
from support.moving import MACHINE, Scene, mode, read, write

from bootstrap.writer import open_files, syscalls
from bootstrap.writer.disk import LeftAlone
from bootstrap.writer.move import progress, relocation, stillness, trees

FILES = {"token": "old", "pip/gone": "1", "pip/renamed": "2", "pip/http/kept": "3", "hub/a": "4", "turns": "5"}
EDITED = {"token": "new", "pip/new name": "2", "pip/http/kept": "3", "pip/added": "6", "turns/folder": "7"}
STORED, CLEARING = "making sure", "deleting the originals"


class Interrupted(BaseException):
    pass


def interrupt():
    raise Interrupted


@pytest.fixture
def scene(monkeypatch):
    monkeypatch.setattr(stillness, "LOCAL", stillness.Waits(quiet=0, patience=1, between_looks=0.01, hold=0))
    monkeypatch.setattr(stillness, "NETWORK", stillness.Waits(quiet=0.3, patience=5, between_looks=0.01, hold=0.3))
    made = Scene()
    yield made
    made.destroy()


@pytest.fixture
def unseen(monkeypatch):
    """As in a container: /proc does not show the writer."""
    monkeypatch.setattr(open_files, "user_of", lambda folder: "")


@pytest.fixture
def on_nfs(monkeypatch, unseen):
    """Nor does the kernel know of it, and two names cannot be swapped."""
    monkeypatch.setattr(open_files, "is_local", lambda path: False)
    monkeypatch.setattr(syscalls, "exchange", lambda *names: False)


def around_the_switch(monkeypatch, before=lambda: None, after=lambda: None):
    switch = relocation.Relocation._switch

    def stepping_in(self, record):
        before()
        switch(self, record)
        after()

    monkeypatch.setattr(relocation.Relocation, "_switch", stepping_in)


def edit(cache):
    (cache / "token").write_text("new")
    (cache / "pip/gone").unlink()
    (cache / "pip/renamed").rename(cache / "pip/new name")
    shutil.rmtree(cache / "hub")
    (cache / "turns").unlink()
    write(cache, {"pip/added": "6", "turns/folder": "7"})


def test_links_modes_dates_and_odd_names_arrive(scene):
    odd = os.fsdecode(b"caf\xe9\n'")
    write(scene.cache, {"a/one": "1", odd: "2", "go/mod": "3"})
    write(scene.home, {"outside": "4"})
    os.link(scene.cache / "a/one", scene.cache / "two")
    (scene.cache / "in").symlink_to("a/one")
    (scene.cache / "a/out").symlink_to("../../outside")
    os.mkfifo(scene.cache / "a/pipe")
    with open(scene.cache / "sparse", "w") as sparse:
        sparse.truncate(20_000_000)
    for name, wanted in {"a/one": 0o751, "a": 0o750, "go": 0o555}.items():
        (scene.cache / name).chmod(wanted)
        os.utime(scene.cache / name, (1000, 2000))

    assert scene.move() == ""

    moved = scene.moved
    assert [mode(moved / name) for name in ("", "a", "a/one", "go")] == [0o700, 0o750, 0o751, 0o555]
    assert (moved / "a").stat().st_mtime == (moved / "a/one").stat().st_mtime == 2000
    assert (moved / "two").samefile(moved / "a/one") and os.readlink(moved / "in") == "a/one"
    assert ((moved / "a/out").read_text(), (moved / odd).read_text()) == ("4", "2")
    assert (moved / "sparse").stat().st_size == 20_000_000 and (moved / "sparse").stat().st_blocks < 100
    assert sorted(os.listdir(scene.home)) == [".cache", "outside"]


@pytest.mark.parametrize("moment", ["copying", STORED, "just before the switch", "just after it"])
def test_edits_during_the_move_are_kept(scene, monkeypatch, moment):
    write(scene.cache, FILES)
    if moment.startswith("just"):
        around_the_switch(monkeypatch, **{"before" if "before" in moment else "after": lambda: edit(scene.cache)})
    assert scene.move({} if moment.startswith("just") else {moment: lambda: edit(scene.cache)}) == ""
    scene.assert_ends_as(EDITED)
    assert not (scene.moved / "hub").exists()


@pytest.mark.parametrize("theirs", [{}, {"pip/theirs": "8"}], ids=["new", "merged"])
@pytest.mark.parametrize("swaps", [True, False], ids=["local", "nfs"])
def test_kill_at_every_step_then_edits_then_the_next_run(scene, monkeypatch, unseen, theirs, swaps):
    if not swaps:
        monkeypatch.setattr(syscalls, "exchange", lambda *names: False)
    # A killed process loses nothing that it wrote, and this would flush the machine's whole disk some 200 times.
    monkeypatch.setattr(syscalls, "flush", lambda folder: None)
    for step in itertools.count():
        scene.empty()
        write(scene.cache, FILES)
        write(scene.moved, theirs)
        time.sleep(0.03)
        if not scene.move_until_killed(step):
            break
        if scene.cache.exists():
            assert read(scene.cache).items() >= FILES.items(), step
            edit(scene.cache)
            wanted = EDITED
        else:
            write(scene.cache, {"pip/added": "6"})
            wanted = FILES | {"pip/added": "6"}
        assert scene.move() == "", step
        scene.assert_ends_as(wanted | theirs)
    assert step > 30


def test_kill_at_every_step_of_a_clash_sets_it_aside_once(scene, monkeypatch, unseen):
    monkeypatch.setattr(syscalls, "flush", lambda folder: None)
    for step in itertools.count():
        scene.empty()
        write(scene.cache, {"env/conda-meta/history": "ours", "env/lib": "same", "file": "ours"})
        theirs = {"env/conda-meta/history": "theirs", "env/lib": "same", "file": "theirs"}
        write(scene.moved, theirs)
        if not scene.move_until_killed(step):
            break
        scene.move()
        ours = {f"env.from-{MACHINE}/conda-meta/history": "ours", f"env.from-{MACHINE}/lib": "same"}
        scene.assert_ends_as(theirs | ours | {f"file.from-{MACHINE}": "ours"})
    assert step > 20


def test_a_resumed_move_copies_only_what_is_missing(scene):
    write(scene.cache, FILES)
    time.sleep(0.05)
    with pytest.raises(Interrupted):
        scene.move({"looking for changes": interrupt})
    (staged,) = scene.share.glob(".labstrap-move-*/copy")
    assert mode(staged.parent) == 0o700
    # As a purge of old files on scratch would.
    (staged / "token").unlink()
    scene.shown.clear()
    scene.move()
    assert any("0 of 1 files" in line for line in scene.shown)
    scene.assert_ends_as(FILES)


@pytest.mark.parametrize("sight", ["unseen", "on_nfs"])
@pytest.mark.parametrize("begins", ["copying", "switch"])
def test_a_download_that_cannot_be_seen_arrives_whole(scene, monkeypatch, request, sight, begins):
    request.getfixturevalue(sight)
    write(scene.cache, {"aa/old": "1"})
    has_begun = threading.Event()

    def download():
        with open(scene.cache / "aa/model.part", "wb", buffering=0) as part:
            for _ in range(41):
                part.write(b"x" * 10_000)
                has_begun.set()
                time.sleep(0.01)
        (scene.cache / "aa/model.part").rename(scene.cache / "aa/model")

    writer = threading.Thread(target=download)

    def begin():
        writer.start()
        has_begun.wait()

    if begins == "switch":
        around_the_switch(monkeypatch, before=begin)
    note = scene.move({} if begins == "switch" else {begins: begin})
    writer.join()
    assert note == ""
    scene.assert_ends_as({"aa/old": "1", "aa/model": "x" * 410_000})


def test_an_original_that_stays_open_is_kept_and_named_and_the_next_run_finishes(scene, monkeypatch, unseen):
    write(scene.cache, {"log.part": "first "})
    held = []
    around_the_switch(monkeypatch, before=lambda: held.append(os.open(scene.cache / "log.part", os.O_WRONLY)))
    with pytest.raises(LeftAlone, match=rf"moved and linked.*log.part open.*{scene.aside}"):
        scene.move()
    os.pwrite(held[0], b"second", 6)
    os.close(held[0])
    (scene.cache / "done").mkdir()
    (scene.cache / "log.part").rename(scene.cache / "done/log")
    assert scene.move() == ""
    scene.assert_ends_as({"done/log": "first second"})


def test_an_idle_writer_of_an_old_file_is_noticed_before_it_is_deleted(scene, monkeypatch, unseen):
    monkeypatch.setattr(stillness, "_NEWEST", 0)
    write(scene.cache, {"log": "first ", "other": "1"})
    with open(scene.cache / "log", "a") as log:
        with pytest.raises(LeftAlone, match="writing log"):
            scene.move()
        log.write("second")
    scene.move()
    scene.assert_ends_as({"log": "first second", "other": "1"})


def test_a_write_in_the_last_moment_saves_the_original(scene, on_nfs):
    write(scene.cache, FILES)
    scene.move({CLEARING: lambda: write(scene.aside, {"token": "new", "pip/added": "6"})})
    scene.assert_ends_as(FILES | {"token": "new", "pip/added": "6"})


def test_a_folder_that_never_stands_still_is_not_switched(scene, unseen):
    write(scene.cache, FILES)
    with open(scene.cache / "token", "a"), pytest.raises(LeftAlone, match=r"token open.*not been moved yet"):
        scene.move()
    assert not scene.cache.is_symlink() and read(scene.cache) == FILES and not scene.moved.exists()


def test_a_file_changed_on_both_sides_of_the_switch_is_kept_twice(scene, monkeypatch):
    write(scene.cache, {"token": "old"})
    around_the_switch(
        monkeypatch, lambda: write(scene.cache, {"token": "newer"}), lambda: write(scene.cache, {"token": "newest"})
    )
    assert f"token.from-{MACHINE}" in scene.move()
    scene.assert_ends_as({"token": "newest", f"token.from-{MACHINE}": "newer"})


def test_clearing_away_the_leftover_by_hand_deletes_no_copy(scene, monkeypatch):
    write(scene.cache, FILES)
    around_the_switch(monkeypatch, after=interrupt)
    with pytest.raises(Interrupted):
        scene.move()
    shutil.rmtree(scene.aside / "pip")
    scene.move()
    scene.assert_ends_as(FILES)


@pytest.mark.parametrize(
    ("unit", "sign"),
    [("envs/work", "conda-meta/history"), ("src/clone", ".git/HEAD"), ("bin/abc", "product.json"), ("v", "pyvenv.cfg")],
)
def test_a_clash_is_set_aside_as_a_unit_and_named(scene, unit, sign):
    ours = {sign: "ours", "lib/same": "same", "lib/torch": "2"}
    theirs = {f"{unit}/{sign}": "theirs", f"{unit}/lib/same": "same", f"{unit}/lib/jax": "1", "hub/b": "b"}
    write(scene.cache / unit, ours)
    write(scene.cache, {"hub/a": "a"})
    write(scene.moved, theirs)
    assert f"kept as {unit}.from-{MACHINE}." in scene.move()
    scene.assert_ends_as(theirs | {"hub/a": "a"} | {f"{unit}.from-{MACHINE}/{name}": ours[name] for name in ours})


def test_a_folder_that_is_itself_a_unit_is_not_mixed(scene):
    write(scene.cache, {"conda-meta/history": "ours"})
    write(scene.moved, {"conda-meta/history": "theirs"})
    assert f".cache.from-{MACHINE}" in scene.move()
    scene.assert_ends_as({"conda-meta/history": "theirs", f".cache.from-{MACHINE}/conda-meta/history": "ours"})


def test_a_merge_opens_nothing_to_others(scene, monkeypatch):
    write(scene.cache, {"hub/token": "secret"})
    write(scene.moved, {"hub/model": "theirs"})
    for folder, wanted in {scene.cache: 0o700, scene.cache / "hub": 0o700, scene.moved: 0o755}.items():
        folder.chmod(wanted)
    rename, modes = os.rename, []
    monkeypatch.setattr(os, "rename", lambda *names: (modes.append(mode(scene.moved)), rename(*names)))
    scene.move()
    assert set(modes) == {0o700} and mode(scene.moved / "hub") == 0o700


def test_a_destination_that_cannot_be_closed_gets_nothing(scene, monkeypatch):
    write(scene.cache, {"token": "secret"})
    scene.moved.mkdir(0o755)
    monkeypatch.setattr(os, "chmod", lambda *arguments: None)
    with pytest.raises(LeftAlone, match="others could read it"):
        scene.move()
    assert not (scene.moved / "token").exists() and not scene.cache.is_symlink()


@pytest.mark.parametrize("stopped", ["while copying", "before the link", "after the link", "and made anew"])
def test_a_move_that_the_first_release_left_unfinished(scene, stopped):
    files = {"env/conda-meta/history": "1", "env/lib/a": "2", "env/lib/b": "3", "token": "old"}
    if stopped == "while copying":
        write(scene.cache, files)
        write(scene.moved, {"env/conda-meta/history": "1", "env/lib/a": "2", f"env/lib/.labstrap-copy-{MACHINE}": ""})
    else:
        write(scene.moved, files)
        files |= {"late": "4"}
        write(scene.aside, files)
    if stopped == "after the link":
        scene.cache.symlink_to(scene.moved)
        shutil.rmtree(scene.aside / "env/conda-meta")
    if stopped == "and made anew":
        write(scene.cache, {"since": "5"})
        files |= {"since": "5"}
    assert scene.move() == ""
    scene.assert_ends_as(files)


def test_a_share_that_fills_up_gets_its_room_back(scene, monkeypatch):
    write(scene.cache, FILES)
    copy, calls = trees.copy_file, itertools.count()

    def filling(*arguments):
        if next(calls) == 3:
            raise OSError(errno.EDQUOT, "Disk quota exceeded")
        return copy(*arguments)

    monkeypatch.setattr(trees, "copy_file", filling)
    with pytest.raises(OSError, match="quota"):
        scene.move()
    assert (read(scene.cache), os.listdir(scene.home), os.listdir(scene.share)) == (FILES, [".cache"], [])


def test_a_home_with_no_block_left_is_moved_and_resumed(scene, monkeypatch):
    write(scene.cache, FILES)
    symlink = os.symlink

    def only_short(target, path):
        if path.startswith(str(scene.home)) and len(target) > 30:
            raise OSError(errno.EDQUOT, "Disk quota exceeded")
        symlink(target, path)

    monkeypatch.setattr(os, "symlink", only_short)
    with pytest.raises(Interrupted):
        scene.move({"looking for changes": interrupt})
    edit(scene.cache)
    scene.move()
    scene.assert_ends_as(EDITED)


def test_workers_pass_on_an_error_keep_hard_links_and_leave_no_process(scene, monkeypatch):
    files = {f"{number % 70}/{number}": str(number) for number in range(3000)}
    write(scene.cache, files)
    os.link(scene.cache / "0/0", scene.cache / "69/link")
    time.sleep(0.05)
    copy, parent = trees.copy_file, os.getpid()
    children = Path(f"/proc/self/task/{threading.get_native_id()}/children")
    before = children.read_text()

    def failing(original, found, place, progress):
        if place.endswith("/1500") and os.getpid() != parent:
            raise OSError(errno.EIO, "Input/output error", place)
        return copy(original, found, place, progress)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="/1500"):
        patch.setattr(trees, "copy_file", failing)
        scene.move()
    assert children.read_text() == before and read(scene.cache) == files | {"69/link": "0"}
    scene.move()
    scene.assert_ends_as(files | {"69/link": "0"})
    assert (scene.moved / "69/link").samefile(scene.moved / "0/0")


def test_many_files_are_flushed_together_and_progress_is_shown(scene, monkeypatch):
    write(scene.cache, {f"d/{number}": "x" * 2000 for number in range(600)})
    time.sleep(0.05)
    events, unlink = [], os.unlink
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN", 0)
    monkeypatch.setattr(os, "fsync", lambda descriptor: events.append("fsync"))
    monkeypatch.setattr(syscalls, "flush", lambda folder: events.append("flush"))
    monkeypatch.setattr(os, "unlink", lambda *path, **keys: (events.append("unlink"), unlink(*path, **keys)))
    scene.move()
    assert events.count("fsync") < 10 and "flush" in events[: events.index("unlink")]
    half = r"copying, 600.0 kB of 1.2 MB, 300 of 600 files, about \d+ s left"
    assert any(re.search(half, line) for line in scene.shown)

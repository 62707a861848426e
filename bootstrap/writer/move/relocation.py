"""Moving a folder to other storage and leaving a link, while it is in use and the move may be cut short.

1. It is mirrored into a private folder on the share until it stands still.
2. The copy is published, by renames.
3. The folder is set aside, and the link takes its place.
4. What still reached the originals is carried over. Then those that are seen unchanged are deleted.
"""

from __future__ import annotations

import contextlib
import errno
import gc
import itertools
import os
import stat
import time
from typing import Callable, Iterator

from .. import open_files, syscalls
from ..disk import ASIDE_SUFFIX, POINTER_SUFFIX, LeftAlone
from . import clashes, room, trees
from .copier import Copier
from .merger import Merger, fold
from .mirror import Changes, Mirror
from .originals import Originals
from .progress import Progress
from .record import COPYING, PUBLISHED, SWITCHED, MoveRecord
from .stillness import Stillness

_TRIES_TO_LINK = 20


@contextlib.contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """It would go through the record again and again, and make each worker copy it, with nothing to find."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


class Relocation:
    def __init__(
        self,
        source: str,
        destination: str,
        on_progress: Callable[[], object],
        show: Callable[[str], object] = lambda text: None,
    ) -> None:
        self.source = source
        self.destination = destination
        self.aside = source + ASIDE_SUFFIX
        self.progress = Progress(source, on_progress, show)
        self._clashes: list[str] = []

    def is_complete(self) -> bool:
        return self._is_linked() and os.path.isdir(self.destination) and not self.is_under_way()

    def is_under_way(self) -> bool:
        return os.path.lexists(self.aside) or os.path.islink(self.source + POINTER_SUFFIX)

    def run(self) -> str:
        """Returns a note for the user if both sides had different things of the same name."""
        self._check_places()
        self.progress.begin("looking at it")
        if os.path.islink(self.aside):
            os.unlink(self.aside)
        record = self._earlier_record()
        if trees.is_folder(self.aside):
            self._move(record, self.aside)
            record = None
        # More than once only if a program makes the folder anew, in the moment before the link is there.
        while not self._link():
            if user := open_files.user_of(self.source):
                raise LeftAlone(f"{user} is using it")
            if record or not self._renamed_in_place():
                self._move(record, self.source)
            record = None
        return clashes.note(self.destination, self._clashes)

    def abandon(self) -> None:
        """Take away an unfinished copy, if the folder itself is still in its place."""
        if trees.is_folder(self.aside):
            raise LeftAlone(f"its move is unfinished, so its data stays in {self.destination} and {self.aside}")
        if record := MoveRecord.load(self.source, self.destination):
            record.discard(self.progress)

    def _is_linked(self) -> bool:
        return os.path.islink(self.source) and os.readlink(self.source) == self.destination

    def _check_places(self) -> None:
        holds_data = trees.is_folder(self.source)
        if not os.path.isdir(os.path.dirname(self.destination)):
            raise LeftAlone(f"{os.path.dirname(self.destination)} does not exist")
        if os.path.lexists(self.destination) and not os.path.isdir(self.destination):
            raise LeftAlone(f"{self.destination} is not a folder")
        if os.path.lexists(self.source) and not holds_data and not os.path.islink(self.source):
            raise LeftAlone("it is a file, not a folder")
        leads_elsewhere = os.path.realpath(self.source) != os.path.realpath(self.destination)
        if trees.is_folder(self.aside) and os.path.islink(self.source) and leads_elsewhere:
            raise LeftAlone(f"its move to {os.readlink(self.source)} is unfinished, and a part is in {self.aside}")
        if not holds_data:
            return
        source, destination = os.path.realpath(self.source), os.path.realpath(self.destination)
        nested = os.path.commonpath([source, destination]) in (source, destination)
        if nested or (os.path.exists(destination) and os.path.samefile(source, destination)):
            raise LeftAlone(f"it and {self.destination} are one folder, or one lies in the other")
        if os.path.ismount(source):
            raise LeftAlone("it is a mount point")

    def _earlier_record(self) -> MoveRecord | None:
        """One that still describes what is there."""
        record = MoveRecord.load(self.source, self.destination)
        if record is None:
            return None
        has_origin = trees.is_folder(self.aside) or (record.phase != SWITCHED and trees.is_folder(self.source))
        has_copy = record.phase == COPYING or os.path.isdir(self.destination) or os.path.isdir(record.staging)
        if record.destination == self.destination and has_copy:
            if has_origin:
                return record
            self._clashes += record.clashes
        record.discard(self.progress)
        return None

    def _link(self) -> bool:
        """False if a folder is in the way."""
        if trees.is_folder(self.source):
            return False
        # Caches hold tokens, and the share is more public than the home was.
        with contextlib.suppress(FileExistsError):
            os.mkdir(self.destination, 0o700)
        if self._is_linked():
            return True
        if os.path.islink(self.source):
            os.unlink(self.source)
        try:
            os.symlink(self.destination, self.source)
        except FileExistsError:
            if not trees.is_folder(self.source):
                raise
            return False
        return True

    def _renamed_in_place(self) -> bool:
        found = os.stat(self.source)
        if os.path.lexists(self.destination) or found.st_dev != os.stat(os.path.dirname(self.destination)).st_dev:
            return False
        links = (name for name, each in trees.walk(self.source, self.progress) if stat.S_ISLNK(each.st_mode))
        if any(trees.escaping_target(self.source, name, os.readlink(f"{self.source}/{name}")) for name in links):
            return False
        self._close_to_others(self.source)
        try:
            os.rename(self.source, self.destination)
        except OSError as error:
            os.chmod(self.source, stat.S_IMODE(found.st_mode))
            if error.errno != errno.EXDEV:
                raise
            return False
        return True

    def _close_to_others(self, folder: str) -> None:
        """The home's own mode and the member's own group may have been all that kept others out."""
        if (mode := stat.S_IMODE(os.stat(folder).st_mode)) & 0o077:
            with contextlib.suppress(OSError):
                os.chmod(folder, mode & ~0o077)
        was_public = all(os.stat(each).st_mode & 0o001 for each in (os.path.dirname(self.source), self._origin()))
        if os.stat(folder).st_mode & 0o077 and not was_public:
            raise LeftAlone(f"others could read it in {self.destination}, whose mode cannot be changed to 700")

    def _origin(self) -> str:
        return self.aside if trees.is_folder(self.aside) else self.source

    @_without_garbage_collection()
    def _move(self, earlier: MoveRecord | None, origin: str) -> None:
        record = earlier
        try:
            record = earlier or MoveRecord.create(self.source, self.destination)
            mirror = Mirror(Copier(record, self.source, origin), self.progress)
            stillness = Stillness(mirror)
            if origin == self.aside:
                self._link_beside_aside(record)
            self._copy(mirror, stillness, is_resumed=earlier is not None)
        except (OSError, LeftAlone) as error:
            record = record or MoveRecord.load(self.source, self.destination)
            is_full = isinstance(error, room.NoRoom) or getattr(error, "errno", 0) in (errno.ENOSPC, errno.EDQUOT)
            # A copy that fills the share would stop the member's other work.
            if record and record.phase == COPYING and (is_full or not record.entries):
                record.discard(self.progress)
            raise
        if origin == self.source:
            self._switch(record)
            mirror.copier.origin = self.aside
        record.phase = SWITCHED
        record.save()
        self._finish(mirror, stillness, trusts_absence=origin == self.source)
        self._clashes += record.clashes
        record.discard(self.progress)

    def _copy(self, mirror: Mirror, stillness: Stillness, is_resumed: bool) -> None:
        """Copy until the destination has all that the folder had a moment ago."""
        record, merger = mirror.record, Merger(mirror.record, self.source, self.progress)
        is_merge = os.path.isdir(self.destination)
        if record.phase != SWITCHED:
            self._close_to_others(self.destination if is_merge else record.folder)
        if record.phase == COPYING:
            if is_resumed:
                mirror.drop_what_is_lost()
            elif is_merge:
                self.progress.begin("comparing it with what is on the share")
                merger.find_shared(mirror.origin)
            record.save()
            self._follow(mirror, stillness)
        if record.phase != SWITCHED:
            # Again, since it may have been made or opened meanwhile.
            if os.path.isdir(self.destination):
                self._close_to_others(self.destination)
            record.phase = PUBLISHED
            record.save()
        merger.publish()
        if (is_merge or is_resumed) and mirror.origin == self.source:
            mirror.drop_what_is_lost()
            self._follow(mirror, stillness)

    def _follow(self, mirror: Mirror, stillness: Stillness) -> None:
        """Repeat the copy until the folder stands still."""

        def look_once() -> str:
            changes = mirror.changes()
            # What replaces an earlier copy gets that one's room.
            if mirror.record.phase == COPYING and not changes.gone:
                due = (version for name, version in changes.new.items() if name not in mirror.record.entries)
                room.check(os.path.dirname(mirror.record.folder), due)
            return self._carry_over(mirror, stillness, changes) or stillness.objection(None)

        if objection := self._keep_trying(look_once, stillness):
            raise LeftAlone(f"{objection}, so it has not been moved yet. The move goes on once that program has ended")

    def _finish(self, mirror: Mirror, stillness: Stillness, trusts_absence: bool) -> None:
        record, began = mirror.record, time.monotonic()

        def look_once() -> str:
            nonlocal trusts_absence
            changes = mirror.changes()
            if not trusts_absence:
                changes = mirror.without_deletions(changes)
            trusts_absence = False
            objection = self._carry_over(mirror, stillness, changes) or stillness.objection(time.monotonic() - began)
            if objection:
                return objection
            syscalls.flush(record.folder)
            kept = Originals(record, self.aside, self.progress).delete()
            return kept and f"a program is writing {kept}"

        if objection := self._keep_trying(look_once, stillness):
            raise LeftAlone(
                f"it is moved and linked, but {objection} in the old place, {self.aside}. "
                "That stays until the program has ended; the next run then brings over the rest"
            )

    def _carry_over(self, mirror: Mirror, stillness: Stillness, changes: Changes) -> str:
        if not changes.new and not changes.gone:
            return ""
        mirror.carry_over(changes)
        stillness.note_change()
        return f"a program keeps changing {next(itertools.chain(reversed(changes.new), changes.gone))}"

    def _keep_trying(self, look_once: Callable[[], str], stillness: Stillness) -> str:
        """Returns the last objection if patience runs out. The first look is the long one, and does not count."""
        self.progress.begin("looking through it")
        if not look_once():
            return ""
        self.progress.begin("looking for changes")
        end = time.monotonic() + stillness.waits.patience
        for tries in itertools.count():
            objection = look_once()
            if not objection or (tries > 1 and time.monotonic() > end):
                break
            self.progress.wait(objection)
            time.sleep(stillness.waits.between_looks)
        return objection

    def _switch(self, record: MoveRecord) -> None:
        os.symlink(self.destination, self.aside)
        if not syscalls.exchange(self.source, self.aside):
            os.unlink(self.aside)
            os.rename(self.source, self.aside)
            self._link_beside_aside(record)

    def _link_beside_aside(self, record: MoveRecord) -> None:
        """While there was no link, a program may have made the folder anew."""
        for _ in range(_TRIES_TO_LINK):
            if self._link():
                return
            try:
                record.clashes += [path[len(self.aside) + 1 :] for path in fold(self.source, self.aside, self.progress)]
            except OSError as error:
                if error.errno not in (errno.ENOTEMPTY, errno.ENOENT):
                    raise
        raise LeftAlone(f"a program keeps making it anew. Its earlier content is safe in {self.aside}")

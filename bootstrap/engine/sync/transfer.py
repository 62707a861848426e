"""One transfer: look at the host, decide, send into a temporary folder, and move each file into place."""

import hashlib
import itertools
import json
import os
import posixpath
import secrets
import shlex
import stat
from pathlib import Path

import msgspec
from msgspec import Struct

from bootstrap.engine.job_host import JobHost
from bootstrap.engine.sync import consent, sync_plan
from bootstrap.engine.sync.listing import Listing
from bootstrap.engine.sync.pulled import Copies
from bootstrap.engine.sync.sync_plan import NEVER_SENT, Plan
from bootstrap.errors import Stopped
from bootstrap.formats.wording import last_lines
from bootstrap.state import store
from bootstrap.transport import copying
from bootstrap.writer import LocalDisk, digest

_SECONDS, _BATCH = 1800, 200


class Memory(Struct):
    """What the laptop remembers of one folder. Losing it costs only time."""

    id: str = msgspec.field(default_factory=lambda: secrets.token_hex(4))
    # Each file's mode, size, two times and hash, which spares reading it again.
    stats: dict[str, tuple[int, int, int, int, str]] = {}
    # The host's record, as of this token.
    token: str = ""
    sent: dict[str, str] = {}
    # Paths that this laptop has sent, and that are ignored now.
    ignored: list[str] = []
    # What the member has been told that a job may miss.
    named: list[str] = []
    # The empty folders that were made, and with a slash the private ones that were closed.
    folders: list[str] = []


def memory_file(setup: store.Setup, source: str, target: str) -> Path:
    name = digest(os.fsencode(f"{setup.login} {source} {target}"))[:16]
    return store.sent_folder(setup.name) / f"{name}.json"


def remembered(file: Path) -> Memory:
    # Only json can carry a file name that is not UTF-8.
    try:
        return msgspec.convert(json.loads(LocalDisk().read(str(file)) or b"{}"), Memory)
    except (ValueError, msgspec.ValidationError):
        return Memory()


class Transfer:
    def __init__(self, host: JobHost, source: str, target: str, listing: Listing, dry_run: bool = False) -> None:
        """`target` is the project's folder on the host. The files may also go into one of its side folders."""
        self.host, self.source, self.listing = host, source, listing
        self._session, self._dry_run = host.session, dry_run
        self._file = memory_file(host.session.setup, source, target)
        self.memory = remembered(self._file)
        self._copies = Copies(host.session.setup.name)
        # What `pull` has fetched is not code, and the next job may write it again.
        self.files = {
            path: found
            for path, found in listing.files.items()
            if path in self.memory.sent or not self._copies.is_as_pulled(f"{source}/{path}", found)
        }
        self._stats: dict[str, tuple[int, int, int, int, str]] = {}
        # A hash of the code: each file's content, and whether it is a program.
        self.version = ""
        self._private_keys: list[str] = []
        self._asked: set[str] = set()

    def read_files(self) -> None:
        """Hash what has changed. The member is first asked about anything huge, and then about private keys."""
        dialogue = self._session.dialogue
        new = {path: found.st_size for path, found in self.files.items() if not self._remembered_hash(path, found)}
        if not self._dry_run:
            consent.require_agreed_size(new, dialogue)
        self._stats = {path: (*_signature(found), self._hash(path, found)) for path, found in self.files.items()}
        self._note_version()
        if not self._dry_run:
            consent.require_keys_allowed(
                [path for path in self._private_keys if path not in self.memory.sent], dialogue
            )

    def read_again(self, paths: list[str]) -> None:
        """For files that changed while they were sent."""
        for path in paths:
            if found := self._stat(path):
                self.files[path] = found
                self._stats[path] = (*_signature(found), self._hash(path, found))
            else:
                del self.files[path], self._stats[path]
        self._note_version()

    def _note_version(self) -> None:
        lines = sorted(f"{path}\0{each[0] & 0o100}{each[-1]}" for path, each in self._stats.items())
        self.version = digest(os.fsencode("\0".join(lines)))[:20]

    def seems_edited(self) -> bool:
        """Whether the files differ from what this laptop knows to be on the host."""
        return bool(self._due())

    def first_question(self, folder: str) -> str:
        """The script whose answer `plan` can start from."""
        self._asked = self._due()
        return self._question(folder, self._asked)

    def plan(self, folder: str, first_answer: str | None = None) -> Plan:
        memory = self.memory
        if first_answer is None:
            first_answer = self.host.on_host(self.first_question(folder), _SECONDS).text
        on_host = dict.fromkeys(self._asked, "")
        pending = self._hear(folder, first_answer, on_host)
        # The host's record may have turned out to differ from the copy here.
        if due := (self._due() | pending.keys()) - on_host.keys():
            on_host |= dict.fromkeys(due, "")
            pending = self._hear(folder, self.host.on_host(self._question(folder, due), _SECONDS).text, on_host)
        hashes = {path: each[-1] for path, each in self._stats.items()}
        sent = {path: [memory.sent.get(path, NEVER_SENT), *pending.get(path, [])] for path in on_host}
        ours = {path for path in on_host.keys() - hashes.keys() if path in memory.sent or path in pending}
        deleted = {path for path in ours if not self._stat(path)}
        plan = sync_plan.plan(hashes, sent, on_host, deleted, self._new_modes())
        # A result from another cluster does not clash with this one's own.
        plan.clashes = [path for path in plan.clashes if path in memory.sent or not self._is_from_elsewhere(path)]
        plan.of_others = sorted(plan.remove.keys() - memory.stats.keys() - set(memory.ignored))
        return plan

    def upload(self, plan: Plan, folder: str, basis: str) -> tuple[str, list[str]]:
        """Bring the plan's files near their folder. `basis` is the folder that holds their earlier versions.

        Returns the script that must still be run for that, and the files that changed on the laptop meanwhile. Those
        are taken out of the plan.
        """
        paths, followed = plan.to_send, self.listing.followed
        parent, name = posixpath.split(folder)
        incoming = f"{parent}/.{name}.incoming-{self.memory.id}"
        script = ":"
        if paths and sum(self.files[path].st_size + 512 for path in paths) <= copying.LARGEST_IN_SCRIPT:
            script = copying.as_script(copying.Files(self.source, paths, followed), incoming)
        elif paths:
            self.host.shell.make_room()
            has_rsync = "rsync" in self._session.setup.host_facts.tools
            files = copying.Files(self.source, paths, followed)
            progress = self._session.dialogue.progress
            copying.copy(self.host.shell.host, files, incoming, basis if plan.replace else "", has_rsync, progress)
        restless = [path for path in paths if _signature(self._stat(path)) != self._stats[path][:-1]]
        plan.leave_out(restless)
        return script, restless

    def commit_script(self, plan: Plan, folder: str, aside: str) -> str:
        """The script that puts the uploaded files in place, if any. `aside` keeps what another laptop had sent."""
        if not (fresh := self._fresh(plan)):
            return ""
        # Remembered first, so that a file which arrives and is then deleted here is known to be ours.
        if plan.add:
            self.memory.stats |= {path: self._stats[path] for path in plan.add}
            self._save()
        commands = [
            ["use_folder", folder, self.memory.id],
            ["begin", "\n".join(f"{each} {path}" for path, each in fresh.items())],
        ]
        of_others = set(plan.of_others)
        commands += [["remove", path, was, aside if path in of_others else ""] for path, was in plan.remove.items()]
        commands += [["replace", path, was, f"{self._stats[path][0] & 0o777:o}"] for path, was in plan.replace.items()]
        for parent, group in itertools.groupby(sorted(plan.add, key=posixpath.dirname), posixpath.dirname):
            paths = list(group)
            commands += [["add", parent, *paths[start : start + _BATCH]] for start in range(0, len(paths), _BATCH)]
        return "\n".join([*map(shlex.join, commands), "finish"])

    def conclude(self, plan: Plan, answer: str) -> None:
        """Note what the commit has said. What it has kept becomes a clash in the plan."""
        memory = self.memory
        said = [line.partition(" ")[::2] for line in answer.split("\n")]
        if fresh := self._fresh(plan):
            kept = {path for kind, path in said if kind == "kept"}
            merged = memory.sent | {path: each for path, each in fresh.items() if path not in kept}
            memory.sent = {path: each for path, each in merged.items() if each != NEVER_SENT}
            # If another laptop has written meanwhile, the next run fetches the record.
            memory.token = dict(said)["token"] if dict(said)["before"] == memory.token else "stale"
            plan.orphans += sorted(kept.intersection(plan.remove))
            plan.clashes += sorted(kept.difference(plan.remove))
            plan.leave_out(kept)
        memory.ignored = sorted({*memory.ignored, *memory.stats}.intersection(memory.sent) - self._stats.keys())
        memory.stats = dict(self._stats)
        self._save()

    def _save(self) -> None:
        store.write_private(self._file, json.dumps(msgspec.structs.asdict(self.memory)).encode())

    def _fresh(self, plan: Plan) -> dict[str, str]:
        """The lines of the host's record that the plan changes."""
        fresh = {path: self._stats[path][-1] for path in (*plan.to_send, *plan.adopt)}
        return fresh | dict.fromkeys((*plan.remove, *plan.forget), NEVER_SENT)

    def _due(self) -> set[str]:
        """The paths whose state on the host must be known."""
        sent = self.memory.sent
        changed = {path for path, each in self._stats.items() if sent.get(path) != each[-1]}
        deleted = {path for path in sent.keys() - self._stats.keys() if not self._stat(path)}
        return changed | deleted | self._new_modes()

    def _new_modes(self) -> set[str]:
        known = self.memory.stats
        return {path for path, each in self._stats.items() if known.get(path, each)[0] != each[0]}

    def _question(self, folder: str, paths: set[str]) -> str:
        asked = "\n".join(f"./{path}" for path in sorted(paths))
        looking = ["look", self.memory.token, asked, "" if self._dry_run else "remember"]
        return f"{shlex.join(['use_folder', folder, self.memory.id])}\n{shlex.join(looking)}"

    def _hear(self, folder: str, answer: str, on_host: dict[str, str]) -> dict[str, list[str]]:
        """Take in what `look` has said. Returns the hashes that a run which was cut short may have put in place."""
        pending: dict[str, list[str]] = {}
        record: dict[str, str] = {}
        token = ""
        for line in answer.split("\n"):
            kind, _, rest = line.partition(" ")
            first, _, path = rest.partition(" ")
            if kind == "closed":
                raise unusable(self.host, f"{folder} is not a folder that you can enter", "")
            if kind == "token":
                token = rest
            elif kind == "sent":
                record[path] = first
            elif kind == "pending":
                pending.setdefault(path, []).append(first)
            elif kind == "asked":
                on_host[rest.removeprefix("./")] = ""
            elif kind == "found":
                on_host[path.removeprefix("./")] = first
        if token != self.memory.token:
            self.memory.token, self.memory.sent = token, record
        return pending

    def _is_from_elsewhere(self, path: str) -> bool:
        others = (Copies(name) for name in store.names() if name != self._session.setup.name)
        return any(each.is_as_pulled(f"{self.source}/{path}", self.files[path]) for each in others)

    def _stat(self, path: str) -> os.stat_result | None:
        """None unless it is a file or a link. A link that is sent as a folder is neither."""
        whole = f"{self.source}/{path}"
        try:
            found = os.stat(whole, follow_symlinks=path in self.listing.followed)
        except OSError:
            return None
        if stat.S_ISLNK(found.st_mode):
            return None if path not in self.files and any(each.startswith(f"{path}/") for each in self.files) else found
        return found if stat.S_ISREG(found.st_mode) else None

    def _remembered_hash(self, path: str, found: os.stat_result) -> str:
        known = self.memory.stats.get(path)
        return known[-1] if known and known[:-1] == _signature(found) else ""

    def _hash(self, path: str, found: os.stat_result) -> str:
        if known := self._remembered_hash(path, found):
            return known
        if stat.S_ISLNK(found.st_mode):
            return digest(os.fsencode(f"link {os.readlink(f'{self.source}/{path}')}"))
        with open(f"{self.source}/{path}", "rb") as file:
            if consent.is_private_key(file.peek(100)[:100]):
                self._private_keys.append(path)
            return hashlib.file_digest(file, "sha256").hexdigest()


def unusable(host: JobHost, problem: str, said: str) -> Stopped:
    next_step = f"See whether it is full or not yours: labstrap doctor {host.session.setup.name}"
    return Stopped(problem, *last_lines(said, 3), next_step=next_step)


def _signature(found: os.stat_result | None) -> tuple[int, int, int, int]:
    return (found.st_mode, found.st_size, found.st_mtime_ns, found.st_ctime_ns) if found else (0, 0, 0, 0)

"""Saved setups: one JSON file each, in the state folder."""

import contextlib
from pathlib import Path

import msgspec
from msgspec import Struct

from bootstrap import locations
from bootstrap.errors import Refusal, did_you_mean
from bootstrap.facts import HostFacts, TrustedKey, Windows
from bootstrap.formats.member import Member
from bootstrap.profiles.answers import Answers, Layer
from bootstrap.profiles.values import NAME
from bootstrap.resources import AnyResource
from bootstrap.state import merging, migrations
from bootstrap.state.journal import Inputs, Run, Step, bounded
from bootstrap.writer import LocalDisk

FORMAT = 1
# By file: the setup as this process first read it or last saved it, to tell its own changes from another's.
_known: dict[Path, bytes] = {}


class Past(Struct, frozen=True):
    """What a setup did on a host that it has moved away from."""

    steps: list[Step]
    settled: dict[str, AnyResource]


class Machine(Struct, kw_only=True):
    """One host of a fleet: the parts of a setup that are its own."""

    # The answers for its login.
    given: Layer
    discovered: Layer = {}
    trusted_keys: dict[str, TrustedKey] = {}
    host_facts: HostFacts = HostFacts()
    settled: dict[str, AnyResource] = {}
    inherited: list[Step] = []
    journal: list[Run] = []
    # The latest time in its record of rosters, when this setup's roster last agreed with that.
    agreed: str = ""
    # Whether the profile lists it; the name that the profile's inventory gives it; and its groups in an inventory.
    is_listed: bool = False
    name: str = ""
    groups: list[str] = []
    # Its name in any inventory, also one that `-i` gave.
    inventory_name: str = ""


class Fleet(Struct, kw_only=True):
    machines: list[Machine] = []
    # The inventory that `-i` last gave, whose variables the roles get.
    inventory: str = ""
    # Fingerprints that any of its hosts may have.
    host_keys: list[str] = []
    roster: str = ""
    roster_hash: str = ""
    # As `--encoding` gave it.
    roster_encoding: str = ""
    members: list[Member] = []
    # What was found at each address that the roster gives for keys.
    published: dict[str, str] = {}
    # Once given, an id stays, so that a reinstalled machine gets it back.
    uids: dict[str, int] = {}
    gids: dict[str, int] = {}
    # Those whose command the admin has been shown.
    invited: list[str] = []
    # What was read of the files that the profile's `machine` refers to.
    attachments: dict[str, str] = {}


class Setup(Struct, kw_only=True):
    format: int = FORMAT
    name: str
    inputs: Inputs
    # user@hostname:port, as last resolved.
    login: str = ""
    # Its master's, likewise.
    socket: str = ""
    trusted_keys: dict[str, TrustedKey] = {}
    host_facts: HostFacts = HostFacts()
    # Groups that even a new login does not get, so that no run logs in again for them.
    groups_never_gained: list[str] = []
    # Each resource as it was when it was last found in order.
    settled: dict[str, AnyResource] = {}
    # Steps of no run: those of removed setups, for things that this one still wants, and what an undo has left.
    inherited: list[Step] = []
    journal: list[Run] = []
    # By user@host, in case the move was a slip of the finger.
    past: dict[str, Past] = {}
    closed_steps: list[str] = []
    # The stamps of the profile's commands that the member has confirmed.
    confirmed: list[str] = []
    # For one of a profile's further `hosts`: the setup that it belongs to, and its key there.
    parent: str = ""
    alias: str = ""
    # The entries of the site's kubeconfig, as JSON and without credentials, and their source.
    kube_entries: str = ""
    kube_entries_from: str = ""
    # As Windows last told it, since a timer cannot ask.
    windows: Windows | None = None
    # Its record on the host: this laptop's id there, and the hash of what was last written.
    laptop: str = ""
    registered: str = ""
    # Set for what `provision` has made.
    fleet: Fleet | None = None

    def answers(self) -> Answers:
        return Answers(self.inputs.pinned, self.inputs.discovered, self.inputs.given)

    def require_member(self) -> None:
        if self.fleet:
            problem = f"'{self.name}' is an admin's setup of machines, and this command is for a member's"
            raise Refusal(problem, next_step=f"To repair the machines: labstrap provision {self.name}")

    def steps(self) -> list[Step]:
        return [*self.inherited, *(step for run in self.journal for step in run.steps)]

    def keep_steps(self, steps: list[Step]) -> None:
        kept = set(map(id, steps))
        self.inherited = [step for step in self.inherited if id(step) in kept]
        for run in self.journal:
            run.steps = [step for step in run.steps if id(step) in kept]
        self.journal = [run for run in self.journal if run.steps]


class _Header(Struct):
    format: int


def backups() -> str:
    return str(locations.state_directory() / "backups")


def names() -> list[str]:
    files = [*locations.setups_directory().glob("*.json"), *_spare_file("any").parent.glob("*.json")]
    return sorted({path.stem for path in files if NAME.fullmatch(path.stem)})


def stored(name: str) -> bytes | None:
    return LocalDisk().read(str(_file(name)))


def load(name: str) -> Setup:
    """From its spare copy, if the file itself is damaged or gone."""
    problem = ""
    for path in (_file(name), _spare_file(name)) if NAME.fullmatch(name) else ():
        try:
            if (data := LocalDisk().read(str(path))) is not None:
                setup = msgspec.structs.replace(_decoded(path, data), name=name)
                _known.setdefault(_file(name), data)
                return setup
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            problem = problem or f"{path} is damaged: {error}"
    again = f"run `labstrap setup SITE --name {name}` with the same answers. It finds its files by their marks."
    if problem:
        raise Refusal(problem, next_step=f"Move it away, and {again}")
    problem = f"there is no setup named '{name}'. {did_you_mean(name, names())}".strip()
    if NAME.fullmatch(name) and Path(locations.home(), ".ssh", "labstrap", f"{name}.conf").exists():
        raise Refusal(f"{problem} Its ssh entry is still there, so its record was lost.", next_step=f"First {again}")
    raise Refusal(problem, next_step="See yours with `labstrap list`, or make one with `labstrap setup`.")


def damage(name: str) -> str:
    """What is wrong with a setup's file, so that its spare copy is in use; empty if nothing is."""
    data, spare = stored(name), LocalDisk().read(str(_spare_file(name)))
    if spare is None or data == spare:
        return ""
    try:
        return "" if data is not None and _decoded(_file(name), data) else f"{_file(name)} is gone"
    except (msgspec.DecodeError, UnicodeDecodeError):
        return f"{_file(name)} is damaged"


def _decoded(path: Path, data: bytes) -> Setup:
    if (written := msgspec.json.decode(data, type=_Header).format) != FORMAT:
        raise Refusal(f"{path} has format {written}, from a newer labstrap", next_step="Upgrade labstrap.")
    setup = msgspec.json.decode(data, type=Setup)
    migrations.migrate(setup)
    return setup


def _file(name: str) -> Path:
    return locations.setups_directory() / f"{name}.json"


def _spare_file(name: str) -> Path:
    return locations.spare_directory() / f"{name}.json"


def others(name: str) -> list[Setup]:
    """The other setups that can be read. A damaged one must not stop the rest."""
    found = []
    for other in names():
        if other != name:
            with contextlib.suppress(Refusal):
                found.append(load(other))
    return found


def reload(name: str) -> Setup:
    """Load it in the place of all that this process has loaded of it before."""
    _known.pop(_file(name), None)
    return load(name)


def save(setup: Setup) -> None:
    """What another command has saved meanwhile is kept, since those for different projects run side by side."""
    import filelock

    setup.journal = bounded(setup.journal)
    ours = data = msgspec.json.format(msgspec.json.encode(setup), indent=1)
    file = _file(setup.name)
    LocalDisk().make_directories(str(locations.state_directory()), 0o700)
    with filelock.FileLock(locations.state_directory() / "saving", mode=0o600):
        found, base = stored(setup.name), _known.get(file)
        # It may hold an edit of the user's.
        if found and damage(setup.name):
            write_private(Path(backups(), f"{setup.name}.json.damaged"), found)
        elif found and base and found != base:
            data = merging.merged(base, ours, found)
        write_private(file, data)
        write_private(_spare_file(setup.name), data)
    _known[file] = ours


def forget(name: str) -> None:
    histories = (history_file(name), history_file(rehearsals_of(name)))
    files = (_spare_file(name), _file(name), *histories, editor_job_file(name), damaged_file(name))
    folders = (sent_folder(name), logs_folder(name), memos_folder(name))
    for path in (*files, *(file for folder in folders for file in folder.glob("*")), *job_entry_files(name)):
        path.unlink(missing_ok=True)
    _known.pop(_file(name), None)


def job_entry_files(name: str) -> tuple[Path, Path, Path]:
    """The Host entry of the job or pod of `code` or `tunnel`, its host keys, and a key for a member who has none."""
    ours = Path(locations.home(), ".ssh", "labstrap")
    return ours / f"{name}.job.conf", ours / f"{name}.job.known_hosts", ours / f"{name}.job.key"


def editor_job_file(name: str) -> Path:
    """It is there while `code` or `tunnel` may have left a job or pod running, and holds the pod's workspace."""
    return locations.state_directory() / "held" / name


def damaged_file(name: str) -> Path:
    """The ids of the environments in which `check --deep` has found damage."""
    return locations.state_directory() / "damaged" / f"{name}.json"


def sent_folder(name: str) -> Path:
    """What `sync` remembers of each folder, to spare it reading every file."""
    return locations.sent_directory() / name


def logs_folder(name: str) -> Path:
    """All that Ansible said in each role's last run."""
    return locations.state_directory() / "logs" / name


def memos_folder(name: str) -> Path:
    """Name the folder with the answers that its hosts are asked for only once a day."""
    return locations.state_directory() / "memos" / name


def lock_file(name: str) -> Path:
    return locations.state_directory() / "locks" / f"{name}.lock"


def project_locks(name: str) -> Path:
    return locations.state_directory() / "locks" / name


def rehearsals_of(name: str) -> str:
    """Give the name under which the scheduled rehearsals of a setup's profile are reported and remembered."""
    return f"{name}.test"


def history_file(name: str) -> Path:
    return locations.state_directory() / "history" / f"{name}.json"


def write_private(path: Path, data: bytes, mode: int = 0o600) -> None:
    disk = LocalDisk()
    if data != (old := disk.read(str(path))):
        disk.make_directories(str(path.parent), 0o700)
        disk.write(str(path), data, old, mode, None)

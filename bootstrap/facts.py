"""What was discovered about the laptop and the host. Features and resources read it; the engine fills it in."""

import re
import sys
from typing import Literal

from msgspec import Struct, structs

# What labstrap's own programs for the host run on.
OLDEST_PYTHON, NEWEST_PYTHON = (3, 8), (3, 14)
# Python 3.14 needs ansible-core 2.20, which has dropped hosts with 3.8.
OLDEST_FOR_ANSIBLE = (3, 9) if sys.version_info >= (3, 14) else OLDEST_PYTHON
UNIDENTIFIED = (0, 0)


class Hop(Struct, frozen=True, kw_only=True):
    """One ssh login on the way to the host: a jump host, or the host itself."""

    alias: str
    hostname: str
    user: str
    port: int
    socket: str
    known_hosts: str
    known_as: str
    # False for a jump host that is one of the user's own aliases.
    ours: bool = True
    # Options that the user's config gives the host name, and that our alias would otherwise miss.
    carried: dict[str, str] = {}
    # Lower-case names of the options that the user's config already sets for the alias.
    chosen: frozenset[str] = frozenset()
    # The socket of the agent that the user's config names; None where it names none.
    agent: str | None = None


class Editor(Struct, frozen=True, kw_only=True):
    id: str
    title: str
    command: str
    program: str | None
    settings: str
    extensions: str
    remote_extension: str
    server_folder: str
    # For an editor on the Windows side of WSL: what starts its command there.
    through: tuple[str, ...] = ()

    def argv(self, *words: str) -> list[str]:
        return [*self.through, self.command, *words] if self.through else [self.program or self.command, *words]


class Windows(Struct, frozen=True, kw_only=True):
    """The user's folders on Windows, as paths that this Python can open."""

    profile: str
    app_data: str
    # The profile folder as Windows writes it.
    native_profile: str
    cmd: str = ""
    ssh: str = ""


class TrustedKey(Struct, frozen=True):
    """A host key that the person confirmed, or that matched an expected fingerprint."""

    key: str
    # The keys that the host had before it was reinstalled.
    superseded: tuple[str, ...] = ()


class Clients(Struct, frozen=True, kw_only=True):
    """What decides where kubectl and docker keep their files, and which build of a client fits."""

    system: str = "linux"
    processor: str = "amd64"
    tools: list[str] = []
    kubeconfigs: list[str] = []
    docker_config: str = ""
    # v1 or v2, as the program itself shows; empty if there is none.
    runai: str = ""


def processor_name(machine: str) -> str:
    return {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine)


class Choices(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The answers and site rules that bear on how a project's files are read."""

    file: str = ""
    extras: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    pixi_env: str = ""
    channels: tuple[str, ...] = ()
    anaconda: bool = False
    # The answer python is conda.
    is_conda: bool = False
    mirror: str = ""
    # The site's reasons against each.
    no_conda: str = ""
    no_uv: str = ""
    # The host's, unless it is x86_64.
    processor: str = ""
    # The answer cuda. Where that is empty, whether jobs run on other machines that have GPUs, or that may have.
    cuda: str = ""
    gpus: Literal["", "maybe", "yes"] = ""


Format = Literal["requirements", "pyproject", "package", "pipenv", "script", "conda", "pixi", "renv"]


class Project(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a project's files ask for, with nothing secret. Paths start at the project's folder."""

    # Empty if it has no such file.
    file: str = ""
    format: Format = "requirements"
    lock: str = ""
    # It has a lock of Python packages, or settings that only uv reads.
    needs_uv: bool = False
    # Where its tool is run.
    folder: str = ""
    # Changes whenever the environment must.
    stamp: str = ""
    problem: str = ""
    # Versions that will do, and the one in .python-version.
    python: str = ""
    pinned_python: str = ""
    # What must be installed by pip and by conda, as pip's requirements; and further packages to import if they are.
    requirements: tuple[str, ...] = ()
    conda: tuple[str, ...] = ()
    roots: tuple[str, ...] = ()
    selection: tuple[str, ...] = ()
    channels: tuple[str, ...] = ()
    has_variables: bool = False
    # The files that were read or looked for; and the folders and archives that it installs, from `folder`.
    reads: tuple[str, ...] = ()
    local: tuple[str, ...] = ()
    # What the person should know that is not as written.
    notes: tuple[str, ...] = ()
    # Its package files that labstrap does not install from.
    unused: tuple[str, ...] = ()
    # What its renv.lock asks for, which has a library of its own; and in that, the version of R.
    r: "Project | None" = None
    r_version: str = ""

    @property
    def uses_conda(self) -> bool:
        return self.format in ("conda", "pixi")

    @property
    def title(self) -> str:
        return self.file.removesuffix(self.file.rpartition("/")[2]) + self.lock if self.lock else self.file


class LaptopProject(Struct, frozen=True):
    """An `env_file` on the laptop."""

    folder: str
    project: Project
    texts: dict[str, str]


class LaptopFacts(Struct, frozen=True, kw_only=True):
    home: str
    system: str
    uid: int = -1
    redirected: bool = False
    route: list[Hop] = []
    socket_folder: str = ""
    # The Host names in the user's own ssh config.
    aliases: list[str] = []
    ssh_config_problem: str = ""
    public_key: str = ""
    # The paths of the certificates in ~/.ssh.
    certificates: list[str] = []
    editors: list[Editor] = []
    trusted_keys: dict[str, TrustedKey] = {}
    project: LaptopProject | None = None
    shell: str = "bash"
    python: str = ""
    clients: Clients = Clients()
    # The site's kubeconfig entries as JSON: the pinned ones, and with credentials if this run has fetched them.
    kube_entries: str = ""
    kube_source: str = ""
    # Under WSL, and on Windows itself.
    windows: Windows | None = None
    # The Host names of the user's own in Windows's ssh config.
    windows_aliases: list[str] = []
    windows_problem: str = ""
    # The host keys on record for each hop, for Windows's own ssh.
    recorded_keys: dict[str, str] = {}
    # The workspace of a job or pod that may still be running; empty where there are no workspaces.
    editor_job: str | None = None

    @property
    def agent(self) -> str | None:
        return self.route[-1].agent if self.route else None


class Interpreter(Struct, frozen=True):
    path: str
    version: tuple[int, int]
    # The module that provides it, and the LD_LIBRARY_PATH that it needs without that.
    module: str = ""
    libraries: str = ""
    # Debian and Ubuntu ship what puts pip into a venv apart, and the host has no other installer either.
    lacks_pip: bool = False


class Newest(Struct, frozen=True):
    """How the names end of the folder with a project's newest code, and of its newest environment: "" or as "+2"."""

    folder: str = ""
    environment: str = ""

    @staticmethod
    def read(text: str) -> "Newest":
        found = re.fullmatch(r"(\+\d+)?,(\+\d+)?", text)
        return Newest(*found.groups("")) if found else Newest()

    @property
    def text(self) -> str:
        return f"{self.folder},{self.environment}"

    @staticmethod
    def ending_for_rerun(number: int) -> str:
        """Name an environment with an earlier job's packages. The zero keeps it out of the line of newest ones."""
        return f"+0{number}"

    @property
    def is_for_rerun(self) -> bool:
        return self.environment.startswith("+0")


class HostFacts(Struct, frozen=True, kw_only=True):
    """The defaults describe a typical host, so that a preview can be shown before the first login."""

    home: str = "~"
    user: str = ""
    uid: int = -1
    gid: int = -1
    hostname: str = ""
    platform: str = "PLATFORM"
    shell: str = "bash"
    # A login keeps the groups that it began with, so the account's can be more.
    session_groups: dict[int, str] = {}
    account_groups: dict[int, str] = {}
    network_mounts: list[str] = []
    pythons: list[Interpreter] = []
    # Those that only a search finds, which `setup` makes when none of `pythons` will do.
    searched_pythons: list[Interpreter] = []
    conda: str = ""
    pixi: str = ""
    # By folder: the clone's and the synced ones, as last seen.
    projects: dict[str, Project] = {}
    # By project, for those that have had a side folder or a further environment.
    newest: dict[str, Newest] = {}
    clients: Clients = Clients()
    tools: list[str] = []
    startup_files: list[str] = []
    # The folder of Lmod, or else that of Tcl Environment Modules.
    lmod: str = "LMOD"
    tcl_modules: str = ""
    # The other shell that the start-up files start in a terminal.
    terminal_shell: str = ""
    bashrc_reads_system: bool = False
    # The line that keeps `bash -l` from running its command.
    login_blocker: str = ""
    # The names of the records that laptops keep in the account.
    laptops: list[str] = []
    startup_noise: str = ""
    # Those of a login shell that the profile's paths use.
    variables: dict[str, str] = {}

    @property
    def known(self) -> bool:
        return self.uid >= 0

    def newest_of(self, project: str) -> Newest:
        return self.newest.get(project, Newest())

    def with_newest(self, found: dict[str, Newest]) -> "HostFacts":
        newest = {name: each for name, each in (self.newest | found).items() if each != Newest()}
        return structs.replace(self, newest=newest)

    @property
    def has_modules(self) -> bool:
        return bool(self.lmod or self.tcl_modules)

    @property
    def gained_groups(self) -> list[str]:
        return [name for gid, name in self.account_groups.items() if gid not in self.session_groups]

    def python(self, version: str = "") -> Interpreter | None:
        """The preferred interpreter of a version, or of any recent one."""
        wanted = tuple(map(int, version.split(".")[:2])) if version else None
        every = [*self.pythons, *self.searched_pythons]
        return next(
            (each for each in every if (each.version == wanted if wanted else each.version >= OLDEST_PYTHON)), None
        )

    def python_for_scripts(self, oldest: tuple[int, int] = OLDEST_PYTHON) -> Interpreter | None:
        every = [*self.pythons, *self.searched_pythons]
        return next((each for each in every if oldest <= each.version <= NEWEST_PYTHON), None)

    def in_group(self, group: str) -> bool:
        groups = self.session_groups | self.account_groups
        return self.uid == 0 or any(group in (name, str(gid)) for gid, name in groups.items())

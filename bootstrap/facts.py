"""What was discovered about the laptop and the host. Features and resources read it; the engine fills it in."""

from msgspec import Struct

OLDEST_PYTHON = (3, 8)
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


class Editor(Struct, frozen=True, kw_only=True):
    id: str
    title: str
    command: str
    program: str | None
    settings: str
    extensions: str
    remote_extension: str
    server_folder: str


class TrustedKey(Struct, frozen=True):
    """A host key that the person confirmed, or that matched an expected fingerprint."""

    key: str
    # The keys that the host had before it was reinstalled.
    superseded: tuple[str, ...] = ()


class LaptopFacts(Struct, frozen=True, kw_only=True):
    home: str
    system: str
    redirected: bool = False
    route: list[Hop] = []
    socket_folder: str = ""
    ssh_config_problem: str = ""
    public_key: str = ""
    editors: list[Editor] = []
    trusted_keys: dict[str, TrustedKey] = {}


class Interpreter(Struct, frozen=True):
    path: str
    version: tuple[int, int]


class HostFacts(Struct, frozen=True, kw_only=True):
    """The defaults describe a typical host, so that a preview can be shown before the first login."""

    home: str = "~"
    user: str = ""
    uid: int = -1
    hostname: str = ""
    platform: str = "PLATFORM"
    shell: str = "bash"
    # A login keeps the groups that it began with, so the account's can be more.
    session_groups: dict[int, str] = {}
    account_groups: dict[int, str] = {}
    network_mounts: list[str] = []
    pythons: list[Interpreter] = []
    tools: list[str] = []
    startup_files: list[str] = []
    lmod: str = "LMOD"
    lmod_profile: str = ""
    startup_noise: str = ""

    @property
    def known(self) -> bool:
        return self.uid >= 0

    @property
    def gained_groups(self) -> list[str]:
        return [name for gid, name in self.account_groups.items() if gid not in self.session_groups]

    def python(self, version: str = "") -> str:
        """The preferred interpreter of a version, or of any that Ansible can use; empty if there is none."""
        wanted = tuple(map(int, version.split(".")[:2])) if version else None
        fitting = (
            each for each in self.pythons if (each.version == wanted if wanted else each.version >= OLDEST_PYTHON)
        )
        return next((each.path for each in fitting), "")

    def in_group(self, group: str) -> bool:
        groups = self.session_groups | self.account_groups
        return self.uid == 0 or any(group in (name, str(gid)) for gid, name in groups.items())

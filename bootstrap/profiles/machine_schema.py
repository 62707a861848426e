"""The shape of a profile's `machine`: what `provision` makes of a lab's machines."""

from typing import Any, Literal

from bootstrap.profiles.question import Answer, Section
from bootstrap.profiles.resource_schema import LabResource


class Mount(Section, frozen=True, kw_only=True):
    source: str = ""
    type: str = "nfs"
    # With nofail, a file server that is down does not stop the machine from starting.
    options: str = "defaults,_netdev,nofail"


class MachineResource(LabResource, frozen=True, kw_only=True):
    # A command that judges the new file, which is %s or else its stdin.
    validate: str = ""
    restart: str = ""
    # The path of a file that holds the content.
    src: str = ""
    owner: str = ""
    state: Literal["present", "absent"] = "present"


class PackageRepository(Section, frozen=True, kw_only=True):
    # ADDRESS SUITE COMPONENT..., as in sources.list.
    apt: str = ""
    dnf: str = ""
    # The signing key's text, or its path or address.
    key: str = ""


class SharedEnvironment(Section, frozen=True, kw_only=True):
    packages: list[str] = []
    python: str = "python3"


class AnsibleRole(Section, frozen=True, kw_only=True):
    # A folder's path; or, for ansible-galaxy, a name or an address.
    role: str = ""
    version: str = ""
    vars: dict[str, Any] = {}

    shorthand = "role"

    @property
    def name(self) -> str:
        return self.role.rstrip("/").rpartition("/")[2].removesuffix(".git").removesuffix(".tar.gz")

    @property
    def collection(self) -> str:
        """Give the collection that it is part of, if any."""
        return self.role.rpartition(".")[0] if "/" not in self.role and self.role.count(".") == 2 else ""

    @property
    def is_local(self) -> bool:
        return self.role.startswith("/")


class Gpu(Section, frozen=True, kw_only=True):
    # A branch, such as 580, or "latest". With none, labstrap installs no driver.
    driver: str = ""
    source: Literal["nvidia", "distribution"] = "nvidia"
    kernel_module: Literal["open", "proprietary"] = "open"
    container_toolkit: bool = False
    # In the place of NVIDIA's address.
    mirror: str = ""


class Settings(Section, frozen=True, kw_only=True):
    """What all machines have, and what a group of them can add to."""

    packages: list[str] = []
    # By mount point.
    mounts: dict[str, Mount] = {}
    # Lua, by the module's name.
    modulefiles: dict[str, str] = {}
    repositories: dict[str, PackageRepository] = {}
    resources: list[MachineResource] = []
    services: dict[str, Literal["running", "stopped"]] = {}
    environments: dict[str, SharedEnvironment] = {}
    roles: list[AnsibleRole] = []
    gpu: Gpu = Gpu()


class HostGroup(Settings, frozen=True, kw_only=True):
    # Beside those of the inventory's group of this name.
    hosts: list[str] = []
    answers: dict[str, Answer] = {}


class Machine(Settings, frozen=True, kw_only=True):
    # Why nobody provisions this site's machines.
    forbidden: str = ""
    # Their addresses, or the path of an Ansible inventory.
    hosts: list[str] | str = []
    roster: str = ""
    # By a header of the roster's, the column that it means.
    columns: dict[str, str] = {}
    apt: list[str] = []
    dnf: list[str] = []
    # Accounts, and public keys of root's, that may be there beside the roster's.
    admins: list[str] = []
    # By a group of the roster's, the gid that it has on every machine.
    gids: dict[str, int] = {}
    groups: dict[str, HostGroup] = {}
    # How many hosts are changed at a time. With 0 it is all.
    batch: int = 0

"""The mistakes in a profile's `machine`."""

import re
from collections.abc import Iterator

from bootstrap.errors import did_you_mean
from bootstrap.formats import roster_headers, ssh_config, ssh_keys, templates
from bootstrap.profiles import resource_validation
from bootstrap.profiles.machine_schema import Gpu, Machine, MachineResource, Settings
from bootstrap.profiles.rules import Mistake, by_rule, of_type, placeholders

_MODULE, _NAME = r"(?a)\w[\w.+-]*(/\w[\w.+-]*)*", r"(?a)\w[\w.@-]*"
_ADDRESS = r"(https?|file)://?/?[^\s#]+"
# Ids and logins are decided once for all machines.
_FOR_ALL = ("group", "gid", "accounts", "homes", "host", "port", "user", "host_key")


def mistakes(machine: Machine, known: list[str], origins: dict[str, str]) -> Iterator[Mistake]:
    for family, names in (("apt", machine.apt), ("dnf", machine.dnf)):
        for name in names:
            yield from by_rule(f"machine.{family}", name, of_type("system_packages"))
    for name in machine.admins:
        if not (re.fullmatch(r"(?a)[A-Za-z_][\w.-]{0,31}", name) or ssh_keys.bare_key(name)):
            yield "machine.admins", f"'{name[:40]}' is neither a user name nor a public key"
    for name, gid in machine.gids.items():
        if not 0 < gid < 2**32 - 2 or list(machine.gids.values()).count(gid) > 1:
            yield f"machine.gids.{name}", f"{gid} is not a gid of its own for {name}"
    columns = [*roster_headers.COLUMNS, roster_headers.IGNORE]
    for header, column in machine.columns.items():
        if column not in columns:
            yield f"machine.columns.{header}", f"'{column}' is no column of a roster. {did_you_mean(column, columns)}"
    for host in machine.hosts if isinstance(machine.hosts, list) else ():
        if not ssh_config.parse_destination(host.strip().rstrip("/")):
            yield "machine.hosts", f"'{host}' is not of the form [user@]host, or ssh://user@host:port"
    yield from _settings("machine", machine, known, origins)
    for name, group in machine.groups.items():
        key = f"machine.groups.{name}"
        if not re.fullmatch(_NAME, name):
            yield key, f"'{name}' is not a group's name of letters, digits and . _ -"
        for answer in (each for each in group.answers if each in _FOR_ALL):
            yield f"{key}.answers.{answer}", f"{answer} is the same on all machines, so it goes in the top's answers"
        yield from _settings(key, group, known, origins)


def _settings(prefix: str, settings: Settings, known: list[str], origins: dict[str, str]) -> Iterator[Mistake]:
    yield from _mounts(prefix, settings)
    for name in settings.packages:
        yield from by_rule(f"{prefix}.packages", name, of_type("system_packages"))
    for section, names in (("modulefiles", settings.modulefiles), ("environments", settings.environments)):
        for name in (each for each in names if not re.fullmatch(_MODULE, each)):
            yield f"{prefix}.{section}.{name}", f"'{name}' is not a module's name, such as cuda/12.2"
    for name, environment in settings.environments.items():
        if name in settings.modulefiles:
            yield f"{prefix}.environments.{name}", f"{name} is also in modulefiles; an environment brings its own"
        for package in environment.packages:
            yield from by_rule(f"{prefix}.environments.{name}.packages", package, of_type("packages"))
    for name in (each for each in settings.services if not re.fullmatch(_NAME, each)):
        yield f"{prefix}.services.{name}", f"'{name}' is not a service's name"
    for name in (each for each in ("ssh", "sshd") if settings.services.get(each) == "stopped"):
        yield f"{prefix}.services.{name}", "with sshd stopped, nobody could log in again"
    yield from _repositories(prefix, settings)
    if settings.gpu != Gpu() and not re.fullmatch(r"(?i)latest|[1-9][0-9]{2,3}", settings.gpu.driver):
        yield f"{prefix}.gpu", "gpu needs 'driver': latest, or a branch such as 580"
    if settings.gpu.mirror and not re.fullmatch(_ADDRESS, settings.gpu.mirror):
        yield f"{prefix}.gpu.mirror", "mirror takes an address"
    yield from resource_validation.mistakes(f"{prefix}.resources", [*settings.resources], known, origins)
    for index, resource in enumerate(settings.resources):
        yield from _resource(f"{prefix}.resources.{index}", resource, known)
    names_of_roles = [role.name for role in settings.roles]
    for index, role in enumerate(settings.roles):
        if not re.fullmatch(_NAME, role.name) or re.match(r"-|.*,", role.role) or "," in role.version:
            yield f"{prefix}.roles.{index}", "it needs 'role': a folder such as ./roles/gpu, or a name on Galaxy"
        elif role.is_local and role.version:
            yield f"{prefix}.roles.{index}.version", "only a role that is downloaded has a version"
        elif role.name in names_of_roles[:index]:
            yield f"{prefix}.roles.{index}", f"the role {role.name} is there twice"


def _mounts(prefix: str, settings: Settings) -> Iterator[Mistake]:
    for point, mount in settings.mounts.items():
        key = f"{prefix}.mounts.{point}"
        if not re.fullmatch(r"(/[^/\x00-\x1f]+)+/?", point) or ".." in point.split("/"):
            yield key, f"'{point}' is not a folder's absolute path"
        if not re.fullmatch(r"[^-#\s][^\x00-\x1f]*", mount.source):
            yield key, f"{point} needs a source, such as SERVER:/EXPORT"
        if not re.fullmatch(r"\S+ \S+", f"{mount.type} {mount.options}"):
            yield key, "type and options are one word each; put commas between options"


def _repositories(prefix: str, settings: Settings) -> Iterator[Mistake]:
    for name, repository in settings.repositories.items():
        key = f"{prefix}.repositories.{name}"
        if not re.fullmatch(r"(?a)\w[\w.-]*", name):
            yield key, f"'{name}' is not a name of letters, digits and . _ -"
        if not (repository.key and (repository.apt or repository.dnf)):
            yield key, f"{name} needs its signing 'key', and 'apt' or 'dnf'"
        if repository.apt and not re.fullmatch(rf"{_ADDRESS}( +[^\s#\[]+)+", repository.apt.strip()):
            yield f"{key}.apt", "apt takes an address, a suite and components: https://example.org/apt stable main"
        if repository.dnf and not re.fullmatch(_ADDRESS, repository.dnf.strip()):
            yield f"{key}.dnf", "dnf takes the repository's address"


def _resource(key: str, resource: MachineResource, known: list[str]) -> Iterator[Mistake]:
    if resource.place == "laptop" or resource.in_job or resource.every_host is not None:
        yield key, "a machine's resource is made on the machine, so it takes no place, in_job or every_host"
    if resource.src and (resource.content is not None or not (resource.file or resource.block)):
        yield f"{key}.src", "src gives the content of a file or a block, in the place of 'content'"
    if resource.owner and not (resource.file or resource.directory):
        yield f"{key}.owner", "only a file or a directory has an owner"
    elif not re.fullmatch(r"(?a)(\w[\w.@-]*)?", resource.owner.strip()):
        yield f"{key}.owner", f"'{resource.owner}' is not a user's name or number"
    if resource.state == "absent" and not (resource.file or resource.link or resource.directory):
        yield f"{key}.state", "only a file, a link or a directory can be absent"
    if resource.validate and not (resource.file or resource.block or resource.line):
        yield f"{key}.validate", "only a file, a block or a line can be validated"
    if resource.restart and resource.run:
        yield f"{key}.restart", "a run takes no 'restart'; restart the service in its command"
    elif resource.restart and (templates.keys_used(resource.restart) or not re.fullmatch(_NAME, resource.restart)):
        yield f"{key}.restart", f"'{resource.restart}' is not a service's name"
    yield from placeholders(f"{key}.validate", resource.validate if resource.template else "", known)

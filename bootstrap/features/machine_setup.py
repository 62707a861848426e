"""What a lab's profile adds to its machines: repositories, packages, resources, services, environments and roles."""

import copy
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from msgspec import structs

from bootstrap import locations
from bootstrap.features import lab, machine_modules, python
from bootstrap.features.context import Context
from bootstrap.features.machine import GROUP, PACKAGES
from bootstrap.profiles.machine_schema import MachineResource
from bootstrap.resources.base import Resource, on_host
from bootstrap.resources.command import PATH
from bootstrap.resources.files.absent import Absent
from bootstrap.resources.files.block import Block
from bootstrap.resources.files.file import File, stamp
from bootstrap.resources.files.line import Line
from bootstrap.resources.lab_command import LabCommand
from bootstrap.resources.machine.service import Role, Service
from bootstrap.resources.machine.system import Packages
from bootstrap.resources.machine.system_file import Plain, SystemFile
from bootstrap.resources.notice import Notice
from bootstrap.resources.python.python_env import PythonEnv
from bootstrap.writer import digest

OWN_PACKAGES, REPOSITORY = "machine.lab_packages", "machine.repository:"
_ENVIRONMENTS = "/opt/environments"
# The admin's login and sudo rest on these.
_GUARDED = re.compile(
    r"/etc(/(ssh|sudoers|sudo\.conf|pam\.d|security|nsswitch\.conf).*)?$|.*/\.ssh(/.*)?$|/root$|/home(/[^/]+)?$"
)
_SYSTEM_FOLDERS = ("/etc", "/usr", "/lib", "/boot", "/root", "/var/lib")


def resources(context: Context) -> Iterator[Resource]:
    machine = context.profile.machine
    repositories = list(_repositories(context))
    yield from repositories
    # With repositories, a further package may come from one, and must not hold up the base.
    names = (*machine.packages, *(context.answers.items("system_packages") if repositories else ()))
    if names := tuple(dict.fromkeys(names)):
        needs = (PACKAGES, *(each.id for each in repositories))
        heading = on_host(OWN_PACKAGES, "The lab's own packages")
        yield Packages(**heading, needs=needs, apt=names, dnf=names, refreshes=bool(repositories))
    own = list(_own_resources(context))
    yield from own
    yield from _environments(context)
    yield from _roles(context, (PACKAGES, OWN_PACKAGES, *(each.id for each in own)))
    yield from _services(context, own)
    yield from _meant_for_members(context)


def sudo_rules(context: Context) -> dict[str, str]:
    """Give, by path, the text that the profile puts in sudo's files."""
    rules: dict[str, str] = defaultdict(str)
    for resource in _own_resources(context):
        if isinstance(resource, SystemFile) and isinstance(resource.inner, File | Block | Line):
            rules[resource.path] += f"{resource.inner.content}\n"
    return {path: text for path, text in rules.items() if path.startswith("/etc/sudoers")}


def _repositories(context: Context) -> Iterator[Resource]:
    assert context.lab
    is_red_hat, top = machine_modules.is_red_hat(context), stamp(context.name)
    for name, repository in context.profile.machine.repositories.items():
        key, reason = f"{REPOSITORY}{name}", f"The package repository {name}"
        if not (repository.dnf if is_red_hat else repository.apt):
            detail = f"it has no address for {'dnf' if is_red_hat else 'apt'}, which this machine uses"
            next_step = "Add one to the profile, or move the repository to a group of hosts."
            yield Notice(**on_host(key, reason), status="warning", detail=detail, next_step=next_step)
            continue
        keyring = f"{'/etc/pki/rpm-gpg' if is_red_hat else '/etc/apt/keyrings'}/labstrap-{name}.asc"
        signer = context.lab.attachments.get(f"key {repository.key}", repository.key)
        yield machine_modules.file(f"{key}.key", f"The signing key of {name}", keyring, signer.strip() + "\n")
        if is_red_hat:
            path = f"/etc/yum.repos.d/labstrap-{name}.repo"
            text = f"[{name}]\nname={name}\nbaseurl={repository.dnf.strip()}\ngpgcheck=1\ngpgkey=file://{keyring}"
        else:
            path = f"/etc/apt/sources.list.d/labstrap-{name}.list"
            text = f"deb [signed-by={keyring}] {repository.apt.strip()}"
        # After the base packages, which bring the certificates for https.
        yield structs.replace(machine_modules.file(key, reason, path, f"{top}{text}\n"), needs=(PACKAGES, f"{key}.key"))


def _own_resources(context: Context) -> Iterator[Resource]:
    """Built as a member's are. They follow the packages, whose own files and folders they may change."""
    written = {_id(each): each for each in context.profile.machine.resources if context.answers.holds(each.when)}
    answers = copy.copy(context.answers)
    answers.profile = structs.replace(
        answers.profile, resources=[_as_members(name, each) for name, each in written.items()]
    )
    answers.pinned = structs.replace(answers.pinned, origins={})
    for built in lab.resources(replace(context, answers=answers)) if written else ():
        asked, before = written[built.id], (PACKAGES, OWN_PACKAGES, *([GROUP] if written[built.id].group else []))
        built = structs.replace(built, needs=(*before, *(need for need in built.needs if need in written)))
        if isinstance(built, LabCommand):
            built = structs.replace(built, preparation=f'{PATH}\nPATH="$PATH:/usr/sbin:/sbin"')
        if isinstance(built, File) and built.mode is None and built.path.startswith("/etc/sudoers"):
            built = structs.replace(built, mode=0o440)
        if asked.src and isinstance(built, File | Block):
            built = structs.replace(built, content=_attached(context, asked))
        owner = asked.owner.strip()
        if owner:
            built = structs.replace(built, needs=(*built.needs, f"members.{owner}.account"))
        if owner and isinstance(built, File):
            built = structs.replace(built, has_named_owner=True)
        if asked.state == "absent":
            built = Absent(**on_host(built.id, built.reason), path=built.path, needs=built.needs, what=asked.kind)
        guard = context.user if _GUARDED.match(built.path) else ""
        if isinstance(built, Plain) and (guard or asked.validate or asked.restart or owner):
            built = SystemFile(
                **on_host(built.id, built.reason),
                path=built.path,
                needs=built.needs,
                inner=built,
                validate=context.filled(asked.validate).strip() if asked.template else asked.validate.strip(),
                restart=asked.restart,
                guard=guard,
                owner=owner if asked.state == "present" else "",
            )
        yield built


def _as_members(name: str, resource: MachineResource) -> MachineResource:
    """Give a link that is wanted gone a target, since a member's link needs one."""
    return structs.replace(resource, id=name, to=resource.to or "/")


def _attached(context: Context, resource: MachineResource) -> str:
    """Give the text of its source. As with Ansible's `copy`, no placeholder in it is filled."""
    assert context.lab
    return context.lab.attachments.get(f"src {resource.src}", resource.src)


def _id(resource: MachineResource) -> str:
    return f"machine.resource:{resource.id.strip() or resource.subject.strip()}"


def _environments(context: Context) -> Iterator[Resource]:
    for name, wanted in context.profile.machine.environments.items():
        path, uv = f"{_ENVIRONMENTS}/{name}", python.pinned(context, "uv")
        environment = PythonEnv(
            **on_host(f"machine.environment:{name}", f"The shared environment {name}"),
            path=path,
            needs=(PACKAGES, OWN_PACKAGES),
            python=wanted.python,
            packages=tuple(wanted.packages),
            uv=uv.package,
            uv_sha256=uv.sha256,
        )
        yield environment
        text = f'setenv("VIRTUAL_ENV", "{path}")\nprepend_path("PATH", "{path}/bin")'
        yield structs.replace(machine_modules.module(context, name, text), needs=(environment.id,))


def _roles(context: Context, needs: tuple[str, ...]) -> Iterator[Resource]:
    assert context.lab
    for each in context.profile.machine.roles:
        files = context.lab.attachments.get(f"role {each.role}", each.role)
        shared = [
            context.lab.attachments[key] for key in ("variables", "requirements") if key in context.lab.attachments
        ]
        role = Role(
            **on_host(f"machine.role:{each.name}", f"The Ansible role {each.name}"),
            needs=needs,
            name=each.name,
            stamp=digest(json.dumps([files, each.version, each.vars, *shared], sort_keys=True).encode())[:16],
            record=f"/etc/labstrap/roles/{context.profile.name}.{each.name}",
        )
        needs = (*needs, role.id)
        yield role


def _services(context: Context, own: list[Resource]) -> Iterator[Resource]:
    states = context.profile.machine.services
    readers = {each.id: each.restart for each in own if isinstance(each, SystemFile) and each.restart}
    for name in dict.fromkeys([*states, *(each for each in readers.values() if each not in ("ssh", "sshd"))]):
        files = [
            each.id for each in own if readers.get(each.id) == name or name in each.path.replace(".", "/").split("/")
        ]
        heading = on_host(f"machine.service:{name}", f"The service {name} is {states.get(name, 'up to date')}")
        yield Service(**heading, needs=(PACKAGES, OWN_PACKAGES, *files), name=name, state=states.get(name, ""))


def _meant_for_members(context: Context) -> Iterator[Resource]:
    remote = (each for each in context.profile.resources if each.place == "remote" and not each.run)
    paths = [getattr(each, each.kind).strip() for each in remote]
    if paths := [path for path in paths if any(locations.lies_in(path, folder) for folder in _SYSTEM_FOLDERS)]:
        yield Notice(
            **on_host("machine.resources", "The profile's files for the machine"),
            status="warning",
            detail=f"not made: {', '.join(paths)}. The profile's `resources` are for each member's own setup",
            next_step="In the profile, move them under `machine:`, as its `resources`.",
        )

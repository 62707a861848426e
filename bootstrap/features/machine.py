"""What makes a freshly installed machine the lab's."""

import datetime
import os
from collections.abc import Iterator

from bootstrap import locations
from bootstrap.features import python, tools
from bootstrap.features.context import Context
from bootstrap.formats import quoting
from bootstrap.resources.account import Group
from bootstrap.resources.base import Resource
from bootstrap.resources.block import Block
from bootstrap.resources.file import File, stamp
from bootstrap.resources.notice import Notice
from bootstrap.resources.share import DataFolder, Homes, Mount
from bootstrap.resources.system import DiskRoom, GpuDriver, Packages

PACKAGES, GROUP, SHARE = "machine.packages", "machine.group", "machine.share"
_CONDA, _MODULES, _SNIPPET = "/opt/conda", "/opt/modulefiles", "/etc/profile.d/zz-labstrap.sh"
_LMOD = "/usr/share/lmod/lmod/init"
# A script gets `module` through BASH_ENV, which a batch job inherits.
_MODULE_SETUP = f"""if [ -r {_LMOD}/sh ]; then
  if ! command -v module >/dev/null 2>&1; then
    case ${{ZSH_VERSION:+zsh}}${{BASH_VERSION:+bash}} in
      zsh*) . {_LMOD}/zsh ;;
      bash) . {_LMOD}/bash ;;
      *) . {_LMOD}/sh ;;
    esac
  fi
  case :${{MODULEPATH-}}: in *:{_MODULES}:*) ;; *) export MODULEPATH={_MODULES}"${{MODULEPATH:+:$MODULEPATH}}" ;; esac
  export BASH_ENV="${{BASH_ENV:-{_SNIPPET}}}"
fi
"""
_SOURCE = f"if [ -r {_SNIPPET} ]; then . {_SNIPPET}; fi"
_PACKAGED_SHELLS = ("zsh", "fish", "tcsh")
_RED_HAT = ("rhel", "rocky", "almalinux", "centos", "fedora", "ol")
_NOTICE_DAYS = 14
_MAKERS = 3


def resources(context: Context) -> Iterator[Resource]:
    yield _packages(context)
    yield from _mounts(context)
    yield from _group_and_homes(context)
    if _has_conda(context):
        reason = "conda for everyone, from conda-forge only"
        yield python.conda_base(
            context, id="machine.conda", reason=reason, path=_CONDA, needs=(PACKAGES,), packages=("conda",), shared=True
        )
    yield from _modules(context)
    yield from tools.clients(context, context.host.clients, "remote", "/usr/local/bin", lambda name: f"machine.{name}")
    yield _file(context, "motd", "The login message", f"/etc/motd.d/labstrap-{context.name}", _message(context))
    yield GpuDriver(id="machine.gpu", place="remote", reason="The GPU driver")
    yield DiskRoom(id="machine.disk", place="remote", reason="Room on the machine's own disk")
    yield from _reservation(context)


def data_folders(context: Context) -> Iterator[Resource]:
    assert context.lab
    makers = tuple(member.user for member in context.lab.members if member.status == "active")[:_MAKERS]
    for name, path in _data_paths(context).items():
        is_beside_homes = not context.answers.text(name)
        yield DataFolder(
            id=f"data.{name}",
            place="remote",
            reason=f"The lab's shared {name}",
            path=path,
            needs=(PACKAGES, GROUP, *_mounts_under(context, path), *[SHARE] * is_beside_homes),
            group=context.answers.text("group"),
            makers=makers,
        )


def _packages(context: Context) -> Resource:
    assert context.lab
    machine, members = context.profile.machine, [each for each in context.lab.members if each.status == "active"]
    shells = sorted({os.path.basename(member.shell) for member in members}.intersection(_PACKAGED_SHELLS))
    extras = [*shells, *["sudo"] * any(member.sudo for member in members), *context.answers.items("system_packages")]
    has_nfs = any(mount.type.startswith("nfs") for mount in machine.mounts.values())
    return Packages(
        id=PACKAGES,
        place="remote",
        reason="Base packages, and Lmod",
        apt=tuple(dict.fromkeys([*machine.apt, *["nfs-common"] * has_nfs, *extras])),
        dnf=tuple(dict.fromkeys([*machine.dnf, *["nfs-utils"] * has_nfs, *extras])),
    )


def _group_and_homes(context: Context) -> Iterator[Resource]:
    assert context.lab
    answers = context.answers
    group, homes = answers.text("group"), answers.text("homes")
    # An undecided gid may be on the share. Otherwise the share's folder needs the group.
    awaits_share = bool(group) and group not in context.lab.gids and answers.text("accounts") == "local"
    if group:
        yield Group(
            id=GROUP,
            place="remote",
            reason="The lab's group",
            needs=(SHARE,) * awaits_share,
            name=group,
            gid=context.lab.gids.get(group),
            is_shared=True,
            from_directory=answers.text("accounts") == "ldap" and not answers.text("gid"),
        )
    if homes.startswith("/"):
        mounts = _mounts_under(context, homes)
        yield Homes(
            id=SHARE,
            place="remote",
            reason="The folder that holds the members' folders",
            path=homes,
            needs=(*mounts, *[GROUP] * (not awaits_share)),
            is_ready=not awaits_share,
            group=group,
            mount=next(reversed(mounts.values()), None),
        )


def _mounts(context: Context) -> Iterator[Mount]:
    for point, mount in context.profile.machine.mounts.items():
        point = os.path.normpath(point)
        yield Mount(
            id=f"machine.mount:{point}",
            place="remote",
            reason="The lab's share, mounted at every start",
            path=point,
            needs=(PACKAGES,),
            source=mount.source,
            type=mount.type,
            options=mount.options,
        )


def _mounts_under(context: Context, path: str) -> dict[str, Mount]:
    """The innermost last."""
    return {
        each.id: each
        for each in sorted(_mounts(context), key=lambda each: each.path)
        if locations.lies_in(path, each.path)
    }


def _data_paths(context: Context) -> dict[str, str]:
    """Beside the members' folders, unless that would be off the share."""
    homes = context.answers.text("homes")
    parent, points = os.path.dirname(homes), map(os.path.normpath, context.profile.machine.mounts)
    has_room = parent.startswith("/") and parent != "/" and homes not in [*points, *context.host.network_mounts]
    paths = {name: context.answers.text(name) or f"{parent}/{name}" * has_room for name in ("datasets", "models")}
    return {name: path for name, path in paths.items() if path.startswith("/") and context.answers.text("group")}


def _has_conda(context: Context) -> bool:
    return context.answers.text("python") == "conda"


def _modules(context: Context) -> Iterator[Resource]:
    name = context.profile.name
    yield _file(
        context, "lmod", "Lmod and the lab's modules in every shell", _SNIPPET, stamp(context.name) + _MODULE_SETUP
    )
    is_red_hat = context.host.platform.startswith(_RED_HAT)
    files = (
        {"bash": "/etc/bashrc", "zsh": "/etc/zshenv"}
        if is_red_hat
        else {"bash": "/etc/bash.bashrc", "zsh": "/etc/zsh/zshenv"}
    )
    # zsh's package would stop to ask about a file that is there before it.
    for shell in ["bash", *["zsh"] * ("zsh" in context.host.tools)]:
        yield Block(
            id=f"machine.lmod_{shell}",
            place="remote",
            reason=f"`module` for commands that {shell} runs without a login",
            path=files[shell],
            needs=("machine.lmod",),
            label="modules",
            content=_SOURCE,
            at="top",
        )
    lines = [f"whatis({quoting.lua(f'The shared folders and tools of {name}')})"]
    lines += [f'setenv("{key.upper()}", {quoting.lua(path)})' for key, path in _data_paths(context).items()]
    lines += [f'prepend_path("PATH", "{_CONDA}/condabin")'] * _has_conda(context)
    for module, text in ({name: "\n".join(lines)} | context.profile.machine.modulefiles).items():
        content = f"{stamp(context.name, '--')}{text.rstrip()}\n"
        yield _file(context, f"module:{module}", f"The shared module {module}", f"{_MODULES}/{module}.lua", content)


def _file(context: Context, name: str, reason: str, path: str, content: str) -> File:
    return File(
        id=f"machine.{name}", place="remote", reason=reason, path=path, content=content, mode=0o644, parent_mode=0o755
    )


def _message(context: Context) -> str:
    answers, name = context.answers, context.profile.name
    facts = {
        "Keep your work in": f"{answers.text('homes')}/USER; a reinstall erases the rest" * bool(answers.text("homes")),
        **{f"Shared {key}": path for key, path in _data_paths(context).items()},
        "Shared tools": f"module load {name}",
        "Reserved until": answers.text("reserved_until"),
        "Our conventions": answers.text("conventions") or f"ask {context.profile.help.admin}",
    }
    lines = [f"  {what + ':':<19}{value}" for what, value in facts.items() if value]
    return "\n".join(["", f"This machine belongs to {answers.text('lab') or name}.", *lines, "", ""])


def _reservation(context: Context) -> Iterator[Resource]:
    assert context.lab
    if last_day := context.answers.text("reserved_until"):
        days = (datetime.date.fromisoformat(last_day) - context.lab.today).days
        is_near = days <= _NOTICE_DAYS
        yield Notice(
            id="machine.reservation",
            place="remote",
            reason="The reservation",
            status="warning" if is_near else "ok",
            detail=f"the reservation {'ended' if days < 0 else 'ends'} on {last_day}",
            next_step=f"Extend it, or save what is on its disks. Then: {context.again} --set reserved_until=DATE"
            * is_near,
        )

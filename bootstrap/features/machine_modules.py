"""Lmod in every shell of a lab's machine, and the modules that all its members share."""

from collections.abc import Iterator, Mapping

from bootstrap.features.context import Context
from bootstrap.formats import quoting
from bootstrap.resources.base import Resource, on_host
from bootstrap.resources.files.block import Block
from bootstrap.resources.files.file import File, stamp
from bootstrap.transport.shell_library import Library

_MODULES, _SNIPPET = "/opt/modulefiles", "/etc/profile.d/zz-labstrap.sh"
_LMOD = "/usr/share/lmod/lmod/init"
_SOURCE = f"if [ -r {_SNIPPET} ]; then . {_SNIPPET}; fi"
_RED_HAT = ("rhel", "rocky", "almalinux", "centos", "fedora", "ol")
_RED_HAT_FILES = {"bash": "/etc/bashrc", "zsh": "/etc/zshenv"}
_DEBIAN_FILES = {"bash": "/etc/bash.bashrc", "zsh": "/etc/zsh/zshenv"}


def resources(context: Context, data_paths: Mapping[str, str], conda: str) -> Iterator[Resource]:
    """`conda` is the prefix of the machine's own; empty if it has none."""
    yield from _in_every_shell(context)
    name = context.profile.name
    lines = [f"whatis({quoting.lua(f'The shared folders and tools of {name}')})"]
    lines += [f'setenv("{key.upper()}", {quoting.lua(path)})' for key, path in data_paths.items()]
    if conda:
        lines.append(f'prepend_path("PATH", "{conda}/condabin")')
    for each, text in ({name: "\n".join(lines)} | context.profile.machine.modulefiles).items():
        yield module(context, each, text)


def module(context: Context, name: str, text: str) -> File:
    content = f"{stamp(context.name, '--')}{text.rstrip()}\n"
    return file(f"machine.module:{name}", f"The shared module {name}", f"{_MODULES}/{name}.lua", content)


def is_red_hat(context: Context) -> bool:
    tools = context.host.tools
    return context.host.platform.startswith(_RED_HAT) or ("dnf" in tools and "apt-get" not in tools)


def _in_every_shell(context: Context) -> Iterator[Resource]:
    reason = "Lmod and the lab's modules in every shell"
    text = Library(__file__, "module_setup.sh").filled(lmod=_LMOD, modules=_MODULES, snippet=_SNIPPET)
    yield file("machine.lmod", reason, _SNIPPET, stamp(context.name) + text)
    files = _RED_HAT_FILES if is_red_hat(context) else _DEBIAN_FILES
    # zsh's package would stop to ask about a file that is there before it.
    for shell in ("bash", "zsh") if "zsh" in context.host.tools else ("bash",):
        yield Block(
            **on_host(f"machine.lmod_{shell}", f"`module` for commands that {shell} runs without a login"),
            path=files[shell],
            needs=("machine.lmod",),
            label="modules",
            content=_SOURCE,
            at="top",
        )


def file(name: str, reason: str, path: str, content: str) -> File:
    return File(**on_host(name, reason), path=path, content=content, mode=0o644, parent_mode=0o755)

"""The silent lines that let the member's shell find `module` and further module folders."""

import os
from collections.abc import Callable, Iterator

from bootstrap.features.context import Context
from bootstrap.formats import quoting
from bootstrap.resources.base import Resource, on_host
from bootstrap.resources.files.block import Block
from bootstrap.resources.files.file import File, stamp
from bootstrap.transport.shell_library import Library

PERSONAL = "~/modulefiles"
# The shells that read a file of the member's for `ssh HOST COMMAND` too.
READ_FOR_COMMANDS = ("bash", "zsh", "fish", "tcsh", "csh")
_REASON = "Lets your shell find `module` and your modulefiles"
_ON_DEMAND = Library(__file__, "module_on_demand.sh")
_ONCE_SET_UP = """case ${{SIGN:+WORD}}:${{MODULEPATH-}}: in
  *:{folder}:*) ;;
  WORD:*) export MODULEPATH={folder}"${{MODULEPATH:+:$MODULEPATH}}" ;;
esac"""
_FISH = "contains -- {folder} $MODULEPATH; or set -gx MODULEPATH {folder} $MODULEPATH"
_CSH = """if (! $?MODULEPATH) setenv MODULEPATH {folder}
if (":${{MODULEPATH}}:" !~ *:{folder}:*) setenv MODULEPATH {folder}":$MODULEPATH\""""


def dialect(shell: str) -> str:
    return {"fish": "fish", "tcsh": "csh", "csh": "csh"}.get(os.path.basename(shell), "sh")


def module_use(folders: list[str]) -> str:
    return "module use " + " ".join(_quoted(folder, quoting.sh) for folder in folders)


def resources(context: Context, folders: list[str]) -> Iterator[Resource]:
    host, shell = context.host, os.path.basename(context.host.shell)
    terminal_shell = os.path.basename(host.terminal_shell)
    if shell in READ_FOR_COMMANDS:
        yield _for_every_start(context, folders, shell, "modules.shell")
    if dialect(shell) == "sh":
        login_files = {"zsh": (".zprofile",), "bash": (".bash_profile", ".bash_login", ".profile")}
        yield _block(context, "modules.login", login_files.get(shell, (".profile",)), _once_set_up(context, folders))
    if terminal_shell and not dialect(shell) == dialect(terminal_shell) == "csh":
        yield _for_every_start(context, folders, terminal_shell, "modules.terminal")
    # The system's files then replace the function at the top of it, which would have added the folders.
    if host.bashrc_reads_system and "bash" in (shell, terminal_shell):
        yield _block(context, "modules.after_system", (".bashrc",), _once_set_up(context, folders), label="module path")


def _for_every_start(context: Context, folders: list[str], shell: str, name: str) -> Resource:
    init = f"{context.host.lmod or context.host.tcl_modules}/init"
    if shell == "fish":
        path = context.path(f"~/.config/fish/conf.d/labstrap-{context.name}.fish")
        first = f"functions -q module; or source {quoting.fish(f'{init}/fish')}"
        content = f"{stamp(context.name)}{first}\n{_for_each(folders, _FISH, quoting.fish)}\n"
        return File(**on_host(name, _REASON), path=path, content=content)
    if dialect(shell) == "csh":
        content = f"source {quoting.csh(f'{init}/csh')}\n{_for_each(folders, _CSH, quoting.csh)}"
        return _block(context, name, (".tcshrc", ".cshrc"), content)
    emulate = "emulate -L sh; " if shell == "zsh" else ""
    content = _ON_DEMAND.filled(emulate=emulate, init=quoting.sh(f"{init}/{shell}"), use=module_use(folders))
    content += _once_set_up(context, folders)
    # At the top, since a stock .bashrc returns early for commands.
    return _block(context, name, (".zshenv" if shell == "zsh" else ".bashrc",), content, at="top")


def _once_set_up(context: Context, folders: list[str]) -> str:
    """Adds the folders if the machine's own start-up files have set `module` up already."""
    sign, word = ("LMOD_CMD", "lmod") if context.host.lmod else ("MODULESHOME", "modules")
    return _for_each(folders, _ONCE_SET_UP.replace("SIGN", sign).replace("WORD", word), quoting.sh)


def _block(
    context: Context, name: str, files: tuple[str, ...], content: str, at: str = "end", label: str = "modules"
) -> Block:
    file = next((file for file in files if _takes_block(context, file)), files[-1])
    path, label = context.path(f"~/{file}"), f"{context.name} {label}"
    return Block(**on_host(name, _REASON), path=path, label=label, content=content, at=at)


def _takes_block(context: Context, file: str) -> bool:
    """Tell whether a file is there, or soon will be. One that is wholly the lab's goes on to the next."""
    kinds = {
        each.kind
        for each in context.profile.resources
        if getattr(each, each.kind).strip() == f"~/{file}"
        and each.place == "remote"
        and context.answers.holds(each.when)
    }
    return "file" not in kinds and bool(file in context.host.startup_files or kinds & {"block", "line"})


def _for_each(folders: list[str], template: str, quote: Callable[[str], str]) -> str:
    return "\n".join(template.format(folder=_quoted(folder, quote)) for folder in reversed(folders))


def _quoted(folder: str, quote: Callable[[str], str]) -> str:
    return '"$HOME/modulefiles"' if folder == PERSONAL else quote(folder)

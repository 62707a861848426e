"""The silent lines that let the member's shell find `module` and further module folders."""

import os
from collections.abc import Callable, Iterator

from bootstrap.features.context import Context
from bootstrap.formats import quoting
from bootstrap.resources.base import Resource
from bootstrap.resources.block import Block
from bootstrap.resources.file import File, stamp

PERSONAL = "~/modulefiles"
_REASON = "Lets your shell find `module` and your modulefiles"
# Lmod is set up only when it is first used, so that scp and other plain commands pay nothing. The system's profile
# brings the site's module path, and may reset PATH.
_ON_DEMAND = """if ! command -v module >/dev/null 2>&1; then
  module() {{
    unset -f module
    labstrap_path=$PATH
    {emulate}. /etc/profile >/dev/null 2>&1
    PATH=$labstrap_path:$PATH
    command -v module >/dev/null 2>&1 || . {init}
    {use}; module "$@"
  }}
fi"""
_AT_LOGIN = """case ${{LMOD_CMD:+lmod}}:${{MODULEPATH-}}: in
  *:{folder}:*) ;;
  lmod:*) export MODULEPATH={folder}"${{MODULEPATH:+:$MODULEPATH}}" ;;
esac"""
_FISH = "contains -- {folder} $MODULEPATH; or set -gx MODULEPATH {folder} $MODULEPATH"
_CSH = """if (! $?MODULEPATH) setenv MODULEPATH {folder}
if (":${{MODULEPATH}}:" !~ *:{folder}:*) setenv MODULEPATH {folder}":$MODULEPATH\""""


def dialect(context: Context) -> str:
    return {"fish": "fish", "tcsh": "csh", "csh": "csh"}.get(os.path.basename(context.host.shell), "sh")


def module_use(folders: list[str]) -> str:
    return "module use " + " ".join(_quoted(folder, quoting.sh) for folder in folders)


def resources(context: Context, folders: list[str]) -> Iterator[Resource]:
    host, shell = context.host, os.path.basename(context.host.shell)

    def block(name: str, files: tuple[str, ...], content: str, at: str) -> Block:
        file = next((file for file in files if file in host.startup_files), files[-1])
        path, label = context.path(f"~/{file}"), f"{context.name} modules"
        return Block(id=name, place="remote", reason=_REASON, path=path, label=label, content=content, at=at)

    def for_each(template: str, quote: Callable[[str], str]) -> str:
        return "\n".join(template.format(folder=_quoted(folder, quote)) for folder in reversed(folders))

    if shell == "fish":
        path = context.path(f"~/.config/fish/conf.d/labstrap-{context.name}.fish")
        init = f"functions -q module; or source {quoting.fish(f'{host.lmod}/init/fish')}"
        content = f"{stamp(context.name)}{init}\n{for_each(_FISH, quoting.fish)}\n"
        yield File(id="modules.shell", place="remote", reason=_REASON, path=path, content=content)
    elif dialect(context) == "csh":
        content = f"source {quoting.csh(f'{host.lmod}/init/csh')}\n{for_each(_CSH, quoting.csh)}"
        yield block("modules.shell", (".tcshrc", ".cshrc"), content, "end")
    else:
        init, emulate = quoting.sh(f"{host.lmod}/init/{shell}"), "emulate -L sh; " if shell == "zsh" else ""
        # At the top, since a stock .bashrc returns early for commands.
        if shell in ("bash", "zsh"):
            on_demand = _ON_DEMAND.format(emulate=emulate, init=init, use=module_use(folders))
            # For a machine whose own start-up files have set Lmod up already.
            on_demand += "\n" + for_each(_AT_LOGIN, quoting.sh)
            yield block("modules.shell", (".zshenv" if shell == "zsh" else ".bashrc",), on_demand, "top")
        login_files = {"zsh": (".zprofile",), "bash": (".bash_profile", ".bash_login", ".profile")}
        yield block("modules.login", login_files.get(shell, (".profile",)), for_each(_AT_LOGIN, quoting.sh), "end")


def _quoted(folder: str, quote: Callable[[str], str]) -> str:
    return '"$HOME/modulefiles"' if folder == PERSONAL else quote(folder)

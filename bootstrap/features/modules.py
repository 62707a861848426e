"""One command that activates the environment: a personal modulefile, or a file to source where there is no Lmod."""

import os
from collections.abc import Iterator

from bootstrap.features import python
from bootstrap.features.context import Context
from bootstrap.formats import quoting
from bootstrap.resources.activation import Activation
from bootstrap.resources.base import Resource
from bootstrap.resources.block import Block
from bootstrap.resources.file import File, stamp

_STARTUP_REASON = "Lets your shell find `module` and your own modulefiles"
# Lmod is set up only when it is first used, so that scp and other plain commands pay nothing.
_ON_DEMAND = """if ! command -v module >/dev/null 2>&1; then
  module() {{
    unset -f module
{profile}    command -v module >/dev/null 2>&1 || . {init}
    module use "$HOME/modulefiles" && module "$@"
  }}
fi"""
_AT_LOGIN = """case ${LMOD_CMD:+lmod}:${MODULEPATH-}: in
  *":$HOME/modulefiles:"*) ;;
  lmod:*) export MODULEPATH="$HOME/modulefiles${MODULEPATH:+:$MODULEPATH}" ;;
esac"""
_FISH = """functions -q module; or source {init}
contains -- $HOME/modulefiles $MODULEPATH; or set -gx MODULEPATH $HOME/modulefiles $MODULEPATH
"""
_CSH = """source {init}
if (! $?MODULEPATH) setenv MODULEPATH "$HOME/modulefiles"
if (":${{MODULEPATH}}:" !~ *":$HOME/modulefiles:"*) setenv MODULEPATH "$HOME/modulefiles:$MODULEPATH\""""


def activation_command(context: Context) -> str:
    """Empty if no environment is wanted."""
    if not python.env_path(context):
        return ""
    if context.host.lmod:
        return f"module load {context.answers.text('env_name')}"
    return f"{'.' if _dialect(context) == 'sh' else 'source'} {_activation_file(context)}"


def resources(context: Context) -> Iterator[Resource]:
    environment = python.env_path(context)
    if not environment:
        return
    parts = (
        [_modulefile(context, environment), *_startup(context)]
        if context.host.lmod
        else [_script(context, environment)]
    )
    yield from parts
    yield Activation(
        id="modules.activation",
        place="remote",
        reason="Proof that one command activates the environment",
        needs=(python.ENVIRONMENT, *(part.id for part in parts)),
        shell=context.host.shell,
        command=activation_command(context),
        python=f"{environment}/bin/python",
    )


def _dialect(context: Context) -> str:
    shell = os.path.basename(context.host.shell)
    return {"fish": "fish", "tcsh": "csh", "csh": "csh"}.get(shell, "sh")


def _modulefile(context: Context, environment: str) -> Resource:
    name = context.answers.text("env_name")
    lines = [
        f"whatis({quoting.lua(f'Your Python environment {name}')})",
        f'setenv("VIRTUAL_ENV", {quoting.lua(environment)})',
        f'prepend_path("PATH", {quoting.lua(f"{environment}/bin")})',
    ]
    return File(
        id="modules.modulefile",
        place="remote",
        reason=f"The modulefile behind `module load {name}`",
        path=context.path(f"~/modulefiles/{name}.lua"),
        needs=(python.ENVIRONMENT,),
        content=stamp(context.name, "--") + "".join(f"{line}\n" for line in lines),
    )


def _activation_file(context: Context) -> str:
    return f"~/activate-{context.answers.text('env_name')}.{_dialect(context)}"


def _script(context: Context, environment: str) -> Resource:
    # Not the environment's own activate script, which before Python 3.12.8 does not quote its path.
    lines = {
        "sh": f'export VIRTUAL_ENV={quoting.sh(environment)}\nexport PATH="$VIRTUAL_ENV/bin:$PATH"\n',
        "fish": f"set -gx VIRTUAL_ENV {quoting.fish(environment)}\nset -gx PATH $VIRTUAL_ENV/bin $PATH\n",
        "csh": f'setenv VIRTUAL_ENV {quoting.csh(environment)}\nsetenv PATH "$VIRTUAL_ENV/bin:$PATH"\nrehash\n',
    }
    return File(
        id="modules.script",
        place="remote",
        reason="A file that activates the environment, as the host has no Lmod",
        path=context.path(_activation_file(context)),
        needs=(python.ENVIRONMENT,),
        content=stamp(context.name) + lines[_dialect(context)],
    )


def _startup(context: Context) -> Iterator[Resource]:
    host, shell = context.host, os.path.basename(context.host.shell)

    def block(name: str, files: tuple[str, ...], content: str, at: str) -> Block:
        file = next((file for file in files if file in host.startup_files), files[-1])
        path, label = context.path(f"~/{file}"), f"{context.name} modules"
        return Block(id=name, place="remote", reason=_STARTUP_REASON, path=path, label=label, content=content, at=at)

    if shell == "fish":
        path = context.path(f"~/.config/fish/conf.d/labstrap-{context.name}.fish")
        content = stamp(context.name) + _FISH.format(init=quoting.fish(f"{host.lmod}/init/fish"))
        yield File(id="modules.shell", place="remote", reason=_STARTUP_REASON, path=path, content=content)
    elif _dialect(context) == "csh":
        yield block(
            "modules.shell", (".tcshrc", ".cshrc"), _CSH.format(init=quoting.csh(f"{host.lmod}/init/csh")), "end"
        )
    else:
        profile = f"    . {quoting.sh(host.lmod_profile)} >/dev/null 2>&1\n" if host.lmod_profile else ""
        on_demand = _ON_DEMAND.format(profile=profile, init=quoting.sh(f"{host.lmod}/init/{shell}"))
        # At the top, since a stock .bashrc returns early for commands.
        if shell in ("bash", "zsh"):
            yield block("modules.shell", (".zshenv" if shell == "zsh" else ".bashrc",), on_demand, "top")
        login_files = {"zsh": (".zprofile",), "bash": (".bash_profile", ".bash_login", ".profile")}
        yield block("modules.login", login_files.get(shell, (".profile",)), _AT_LOGIN, "end")

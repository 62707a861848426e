"""The client programs that a profile asks for."""

import shlex
from collections.abc import Callable, Iterator

from bootstrap.facts import Clients
from bootstrap.features import downloads, registry
from bootstrap.features.context import Context
from bootstrap.features.desks import Desk, desks
from bootstrap.formats import templates
from bootstrap.resources.base import Place, Resource
from bootstrap.resources.command import BIN
from bootstrap.resources.container_client import OURS
from bootstrap.resources.file import File, stamp
from bootstrap.resources.program import PathBlock, Program

_HELPER = '-P -m bootstrap.cli.credential_helper "$@"'
_SH = f'case :$PATH: in *":$HOME/{BIN}:"*) ;; *) export PATH="$HOME/{BIN}:$PATH" ;; esac'
_STARTUP = {
    "zsh": (".zshrc", _SH),
    "fish": (".config/fish/config.fish", f"contains $HOME/{BIN} $PATH; or set -gx PATH $HOME/{BIN} $PATH"),
    "tcsh": (".cshrc", f'setenv PATH "$HOME/{BIN}:$PATH"'),
}


def resources(context: Context) -> Iterator[Resource]:
    for desk in desks(context):
        programs = list(_programs(context, desk))
        yield from programs
        ours = [program.names[0] for program in programs if program.urls]
        if desk.place == "laptop" and registry.host(context) and context.answers.text("credential_store") == OURS:
            ours.append(f"docker-credential-{OURS}")
            yield File(
                id="tools.credential_helper",
                place="laptop",
                reason="Lets docker and podman keep passwords in your keyring",
                path=f"{desk.home}/{BIN}/{ours[-1]}",
                content=f"#!/bin/sh\n{stamp(context.name)}exec {shlex.quote(context.laptop.python)} {_HELPER}\n",
                mode=0o755,
            )
        if ours:
            # On macOS a terminal's bash is a login shell.
            bash = ".bash_profile" if desk.clients.system == "darwin" else ".bashrc"
            file, line = _STARTUP.get(desk.shell, (bash, _SH))
            yield PathBlock(
                id=desk.id("tools.path"),
                place=desk.place,
                reason=f"~/{BIN} on your PATH, from your next terminal on",
                path=f"{desk.home}/{file}",
                label=f"{context.name} path",
                content=line,
                programs=tuple(ours),
            )


def clients(
    context: Context, facts: Clients, place: Place, folder: str, id_of: Callable[[str], str]
) -> Iterator[Program]:
    answers = context.answers
    values = answers.as_texts() | {"os": facts.system, "arch": facts.processor}
    for name, program in context.profile.programs.items():
        url = templates.render(program.url, values) if answers.holds("install_tools") else ""
        is_complete = all(values.get(key) for key in templates.keys_used(program.url))
        urls = downloads.urls(context, url) if url and is_complete else ()
        if answers.holds(program.when):
            yield Program(
                id=id_of(name),
                place=place,
                reason=f"The program {name}",
                path=f"{folder}/{name}",
                names=(name,),
                how=program.how,
                urls=urls,
                sha256=program.sha256.get(f"{values['os']}-{values['arch']}", "").lower(),
                checksum_urls=tuple(each + program.checksum_suffix for each in urls if program.checksum_suffix),
            )


def _programs(context: Context, desk: Desk) -> Iterator[Program]:
    yield from clients(context, desk.clients, desk.place, f"{desk.home}/{BIN}", lambda name: desk.id(f"tools.{name}"))
    if registry.host(context):
        tool = context.answers.text("container_tool")
        yield Program(
            id=desk.id("tools.containers"),
            place=desk.place,
            reason="A container client, for the registry",
            path=f"{desk.home}/{BIN}/docker",
            names=("docker", "podman") if tool in ("", "auto") else (tool,),
            how="Install Docker or podman; with a shared image you need neither, and can answer registry=none",
        )

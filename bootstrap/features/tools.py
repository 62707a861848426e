"""The programs that a profile asks for."""

import shlex
from collections.abc import Callable, Iterator

from bootstrap.facts import Clients
from bootstrap.features import downloads, hidden_startup, registry
from bootstrap.features.client_places import ClientPlace, client_places
from bootstrap.features.context import Context
from bootstrap.formats import templates
from bootstrap.resources.base import Place, Resource, on_laptop
from bootstrap.resources.command import BIN
from bootstrap.resources.containers.client import OURS
from bootstrap.resources.files.file import File, stamp
from bootstrap.resources.software.program import PathBlock, Program

_HELPER = '-P -m bootstrap.cli.credential_helper "$@"'
_SH = f'case :$PATH: in *":$HOME/{BIN}:"*) ;; *) export PATH="$HOME/{BIN}:$PATH" ;; esac'
_STARTUP = {
    "zsh": (".zshrc", _SH),
    "fish": (".config/fish/config.fish", f"contains $HOME/{BIN} $PATH; or set -gx PATH $HOME/{BIN} $PATH"),
    "tcsh": (".cshrc", f'setenv PATH "$HOME/{BIN}:$PATH"'),
}


def resources(context: Context) -> Iterator[Resource]:
    for client_place in client_places(context, "both"):
        programs = list(_programs(context, client_place))
        yield from programs
        ours = [program.names[0] for program in programs if program.urls]
        has_helper = _has_registry(context, client_place) and context.answers.text("credential_store") == OURS
        if client_place.place == "laptop" and has_helper:
            ours.append(f"docker-credential-{OURS}")
            yield File(
                **on_laptop("tools.credential_helper", "Lets docker and podman keep passwords in your keyring"),
                path=f"{client_place.home}/{BIN}/{ours[-1]}",
                content=f"#!/bin/sh\n{stamp(context.name)}exec {shlex.quote(context.laptop.python)} {_HELPER}\n",
                mode=0o755,
            )
        if ours:
            # On macOS a terminal's bash is a login shell.
            bash = ".bash_profile" if client_place.clients.system == "darwin" else ".bashrc"
            file, line = _STARTUP.get(client_place.shell, (bash, _SH))
            block = PathBlock(
                id=client_place.id("tools.path"),
                place=client_place.place,
                reason=f"~/{BIN} on your PATH, from your next terminal on",
                path=f"{client_place.home}/{file}",
                label=f"{context.name} path",
                content=line,
                programs=tuple(ours),
            )
            yield from hidden_startup.with_reading_on(block, client_place.home)


def clients(
    context: Context,
    facts: Clients,
    place: Place,
    folder: str,
    id_of: Callable[[str], str],
    is_wanted: Callable[[str | None], bool] = lambda place: place != "laptop",
) -> Iterator[Program]:
    answers = context.answers
    values = answers.as_texts() | {"os": facts.system, "arch": facts.processor}
    for name, program in context.profile.programs.items():
        written = program.urls.get(f"{facts.system}-{facts.processor}", program.url)
        url = templates.render(written, values) if answers.text("install_tools") != "no" else ""
        is_complete = all(values.get(key) for key in templates.keys_used(written))
        urls = downloads.urls(context, url) if url and is_complete else ()
        if answers.holds(program.when) and is_wanted(program.place):
            yield Program(
                id=id_of(name),
                place=place,
                reason=f"The program {name}",
                path=f"{folder}/{name}",
                names=(name,),
                how=program.how,
                inner_path=program.path,
                urls=urls,
                sha256=program.sha256.get(f"{values['os']}-{values['arch']}", "").lower(),
                checksum_urls=tuple(each + program.checksum_suffix for each in urls if program.checksum_suffix),
            )


def path_in_jobs(context: Context) -> list[str]:
    """A job reads no start-up file that is meant for terminals."""
    places = {_place(context, each.place) for each in context.profile.programs.values()}
    return [f'export PATH="$PATH:$HOME/{BIN}"'] if places & {"remote", "both"} else []


def _place(context: Context, named: str | None) -> str:
    return named or context.answers.text("kube_place") or "remote"


def _has_registry(context: Context, client_place: ClientPlace) -> bool:
    return client_place in client_places(context) and bool(registry.host(context))


def _programs(context: Context, client_place: ClientPlace) -> Iterator[Program]:
    def is_wanted(place: str | None) -> bool:
        is_sites_to_provide = place is None and context.answers.has_kubectl_on_host
        return client_place in client_places(context, _place(context, place)) and not is_sites_to_provide

    folder = f"{client_place.home}/{BIN}"
    yield from clients(
        context,
        client_place.clients,
        client_place.place,
        folder,
        lambda name: client_place.id(f"tools.{name}"),
        is_wanted,
    )
    if _has_registry(context, client_place):
        tool = context.answers.text("container_tool")
        yield Program(
            id=client_place.id("tools.containers"),
            place=client_place.place,
            reason="A container client, for the registry",
            path=f"{client_place.home}/{BIN}/docker",
            names=("docker", "podman") if tool in ("", "auto") else (tool,),
            how="Install Docker or podman; with a shared image you need neither, and can answer registry=none",
        )

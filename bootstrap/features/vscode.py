"""VS Code and its relatives, ready for Remote-SSH."""

import json
from collections.abc import Iterator

from bootstrap.facts import Editor
from bootstrap.features import pods, storage, workplace
from bootstrap.features.context import Context
from bootstrap.resources.base import Resource, on_host, on_laptop
from bootstrap.resources.files.settings import Setting, Settings
from bootstrap.resources.software.extension import Extension
from bootstrap.resources.storage.space import FreeSpace

_CONNECT_SECONDS = 60
_SERVER_MEGABYTES, _SERVER_FILES = 1000, 15_000


def resources(context: Context) -> Iterator[Resource]:
    if not context.answers.is_local and context.answers.text("vscode") == "yes":
        yield from _on_the_laptop(context)
        yield from () if context.answers.works_in_pod else _on_the_host(context)


def _on_the_laptop(context: Context) -> Iterator[Resource]:
    answers = context.answers
    hosts = [pods.alias(context, workspace) for workspace in pods.workspaces(context)] or [context.name]
    if workplace.usual_route(context) not in ("login", "attached_pod"):
        hosts.append(workplace.alias(context))
    settings = [
        *(Setting(("remote.SSH.remotePlatform", host), "linux", required=True) for host in hosts),
        Setting(("remote.SSH.connectTimeout",), _CONNECT_SECONDS),
    ]
    if answers.has_second_factor or context.laptop.windows:
        settings.append(Setting(("remote.SSH.showLoginTerminal",), True))
    if context.profile.editor.locks_in_tmp:
        settings.append(Setting(("remote.SSH.lockfilesInTmp",), True))
    if answers.holds("vscode_everywhere"):
        settings += _from_profile(context.profile.editor.laptop_settings)
    for editor in context.laptop.editors:
        suffix = "" if editor.id == "code" else f".{editor.id}"
        own = [*settings, *_install_path(context, editor, hosts)]
        yield Settings(
            **on_laptop(f"vscode.settings{suffix}", f"{editor.title}'s settings for Remote-SSH"),
            path=editor.settings,
            settings=tuple({setting.keys: setting for setting in own}.values()),
        )
        yield Extension(
            **on_laptop(f"vscode.extension{suffix}", f"{editor.title}'s Remote-SSH extension"),
            editor=editor,
            extension=editor.remote_extension,
        )
        for extension in map(str.lower, context.profile.editor.extensions):
            reason = f"{editor.title}'s extension {extension}"
            yield Extension(**on_laptop(f"vscode.{extension}{suffix}", reason), editor=editor, extension=extension)
        for extension in () if workplace.why_no_attaching(editor) else context.profile.editor.pod_extensions:
            name, reason = extension.partition(".")[2], f"For attaching {editor.title} to a pod"
            yield Extension(**on_laptop(f"vscode.{name}{suffix}", reason), editor=editor, extension=extension)


def _on_the_host(context: Context) -> Iterator[Resource]:
    if pods.workspaces(context):
        return
    # Of editors that share a server, the first one counts.
    for editor in {each.server_folder: each for each in reversed(context.laptop.editors)}.values():
        suffix = "" if editor.command == "code" else f".{editor.command}"
        folder = f"{_server_parent(context)}/{editor.server_folder}"
        if settings := _from_profile(context.profile.editor.host_settings):
            yield Settings(
                **on_host(
                    f"vscode.host_settings{suffix}",
                    f"The site's settings for {editor.title}, which spare its file systems",
                ),
                path=f"{folder}/data/Machine/settings.json",
                settings=tuple(settings),
            )
        yield FreeSpace(
            **on_host(f"vscode.room{suffix}", f"Room for {editor.title}'s server"),
            path=folder,
            space=storage.space(context, _SERVER_MEGABYTES, _SERVER_FILES),
            advice=f"Name a roomier folder for it: {context.again} --set vscode_server=FOLDER",
        )


def _install_path(context: Context, editor: Editor, hosts: list[str]) -> list[Setting]:
    if not context.answers.text("vscode_server"):
        return []
    # VSCodium's extension takes it for the server's own folder. The others make that folder inside it.
    path = _server_parent(context) + (f"/{editor.server_folder}" if editor.command == "codium" else "")
    return [Setting(("remote.SSH.serverInstallPath", host), path, required=True) for host in hosts]


def _server_parent(context: Context) -> str:
    return context.path(context.answers.text("vscode_server") or "~")


def _from_profile(written: dict[str, str]) -> list[Setting]:
    """An object's members become settings of their own, so that they merge with the user's."""
    settings = []
    for key, text in written.items():
        try:
            value = json.loads(text)
        except ValueError:
            value = text
        settings += [Setting((key, *inner), each) for inner, each in _members(value)]
    return settings


def _members(value: object) -> list[tuple[tuple[str, ...], object]]:
    return [((key,), each) for key, each in value.items()] if isinstance(value, dict) else [((), value)]

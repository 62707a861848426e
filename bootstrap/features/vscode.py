"""VS Code and its relatives, ready for Remote-SSH."""

from collections.abc import Iterator

from bootstrap.features.context import Context
from bootstrap.resources.base import Resource
from bootstrap.resources.extension import Extension
from bootstrap.resources.settings import Setting, Settings

_CONNECT_SECONDS = 60


def resources(context: Context) -> Iterator[Resource]:
    answers = context.answers
    if answers.is_local or answers.text("vscode") != "yes":
        return
    settings = [
        Setting(("remote.SSH.remotePlatform", context.name), "linux", required=True),
        Setting(("remote.SSH.connectTimeout",), _CONNECT_SECONDS),
    ]
    if answers.has_second_factor:
        settings.append(Setting(("remote.SSH.showLoginTerminal",), True))
    for editor in context.laptop.editors:
        suffix = "" if editor.id == "code" else f".{editor.id}"
        reason = f"{editor.title}'s settings for Remote-SSH"
        yield Settings(
            id=f"vscode.settings{suffix}", place="laptop", reason=reason, path=editor.settings, settings=(*settings,)
        )
        yield Extension(
            id=f"vscode.extension{suffix}",
            place="laptop",
            reason=f"{editor.title}'s Remote-SSH extension",
            editor=editor,
            extension=editor.remote_extension,
        )

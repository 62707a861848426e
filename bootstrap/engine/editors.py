"""Finding VS Code and its relatives on the laptop."""

import os
import shutil

from msgspec import structs

from bootstrap.facts import Editor, Windows

_MICROSOFT = "ms-vscode-remote.remote-ssh"
# Command: title, settings folder, macOS application, dot folder, Remote-SSH extension, folder on the host.
_EDITORS = {
    "code": ("VS Code", "Code", "Visual Studio Code", ".vscode", _MICROSOFT, ".vscode-server"),
    "code-insiders": (
        "VS Code Insiders",
        "Code - Insiders",
        "Visual Studio Code - Insiders",
        ".vscode-insiders",
        _MICROSOFT,
        ".vscode-server-insiders",
    ),
    "codium": ("VSCodium", "VSCodium", "VSCodium", ".vscode-oss", "jeanp413.open-remote-ssh", ".vscodium-server"),
    "cursor": ("Cursor", "Cursor", "Cursor", ".cursor", "anysphere.remote-ssh", ".cursor-server"),
}


def editors(home: str, system: str, known: set[str], windows: Windows | None = None) -> list[Editor]:
    """Those that are installed; with none, VS Code, so that it is ready once it is."""
    every = [_editor(command, home, system) for command in _EDITORS]
    if windows:
        # Under WSL, an editor's command is usually Windows's own.
        own = [each for each in every if system != "win32" and os.path.isdir(os.path.dirname(each.settings))]
        every = [*(_on_windows(each, windows) for each in every), *own]
    found = [
        each for each in every if each.program or each.id in known or os.path.isdir(os.path.dirname(each.settings))
    ]
    return found or every[:1]


def _on_windows(editor: Editor, windows: Windows) -> Editor:
    _, settings, _, dot_folder, _, _ = _EDITORS[editor.command]
    return structs.replace(
        editor,
        id=f"windows.{editor.command}" if windows.cmd else editor.command,
        settings=f"{windows.app_data}/{settings}/User/settings.json",
        extensions=f"{windows.profile}/{dot_folder}/extensions",
        # Its wrapper in WSL would open a window on WSL, and install extensions there.
        through=(windows.cmd, "/d", "/c") if windows.cmd else (),
    )


def _editor(command: str, home: str, system: str) -> Editor:
    title, settings, application, dot_folder, extension, server_folder = _EDITORS[command]
    program = shutil.which(command)
    if system == "darwin":
        base = os.path.join(home, "Library", "Application Support")
        bundles = (f"{root}/Applications/{application}.app/Contents/Resources/app/bin" for root in ("", home))
        inside = os.pathsep.join(bundles)
        program = program or shutil.which(command, path=inside) or shutil.which("code", path=inside)
    else:
        base = os.environ.get("XDG_CONFIG_HOME") or os.path.join(home, ".config")
    return Editor(
        id=command,
        title=title,
        command=command,
        program=program,
        settings=os.path.join(base, settings, "User", "settings.json"),
        extensions=os.path.join(home, dot_folder, "extensions"),
        remote_extension=extension,
        server_folder=server_folder,
    )

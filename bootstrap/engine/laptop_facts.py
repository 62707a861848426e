"""Finding out about the laptop."""

import os
import shutil
import sys

from bootstrap import locations
from bootstrap.engine.route import Router, socket_folder
from bootstrap.engine.store import Setup
from bootstrap.errors import Refusal
from bootstrap.facts import Editor, LaptopFacts
from bootstrap.profiles.answers import Answers
from bootstrap.resources.extension import Extension
from bootstrap.resources.ssh_key import public_key_of
from bootstrap.transport.user_config import BrokenConfig, UserConfig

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


def laptop_facts(setup: Setup, answers: Answers) -> LaptopFacts:
    home = locations.home()
    if answers.is_local:
        return LaptopFacts(home=home, system=sys.platform)
    if shutil.which("ssh") is None:
        raise Refusal("the ssh command was not found", next_step="Install OpenSSH's client (openssh-client).")
    config, problem = UserConfig(home, setup.name), ""
    router = Router(config, home, locations.home_is_redirected(), socket_folder(home, answers.text("user")))
    try:
        route = router.route(setup.name, answers)
    except BrokenConfig as error:
        config.text, problem = "", config.problem() or str(error)
        route = router.route(setup.name, answers)
    # An editor that a setup has dealt with stays its concern, even where PATH does not show it.
    known = {each.editor.id for each in setup.settled.values() if isinstance(each, Extension)}
    return LaptopFacts(
        home=home,
        system=sys.platform,
        redirected=router.redirected,
        route=route,
        socket_folder=router.sockets,
        ssh_config_problem=problem,
        public_key=answers.text("agent_key") or public_key_of(locations.expand(answers.text("key"), home)),
        editors=editors(home, sys.platform, known) if answers.text("vscode") == "yes" else [],
        trusted_keys=dict(setup.trusted_keys),
    )


def editors(home: str, system: str, known: set[str]) -> list[Editor]:
    """Those that are installed; with none, VS Code, so that it is ready once it is."""
    every = [_editor(command, home, system) for command in _EDITORS]
    found = [
        each for each in every if each.program or each.id in known or os.path.isdir(os.path.dirname(each.settings))
    ]
    return found or every[:1]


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

"""`code`: the editor's extensions, the project's interpreter, and its start."""

import shlex
import sys
import urllib.parse
from typing import Any

from bootstrap.discover.editors import editors
from bootstrap.editor import attach
from bootstrap.editor.in_pods import AttachedPod
from bootstrap.editor.workplace import Workplace
from bootstrap.errors import Refusal, Stopped
from bootstrap.facts import Editor
from bootstrap.features import workplace
from bootstrap.resources.software.extension import is_installed
from bootstrap.schedulers import environment
from bootstrap.transport import laptop, probe
from bootstrap.transport.executor import Executor
from bootstrap.transport.host_lock import STATE_FOLDER
from bootstrap.writer import DONE, Item


def choose_editor(place: Workplace, command: str | None, must_exist: bool) -> Editor:
    facts = place.session.laptop
    asked_for = {command, f"windows.{command}"} if command else set()
    installed = editors(facts.home, sys.platform, asked_for, facts.windows)
    named = [each for each in installed if command in (None, each.command)]
    fit = [each for each in named if not (isinstance(place, AttachedPod) and workplace.why_no_attaching(each))]
    if usable := [each for each in fit if each.program]:
        return usable[0]
    if fit and not must_exist:
        return fit[0]
    if unfit := [each for each in named if each.program] or ([] if fit else named):
        by_hand = f"labstrap job {place.context.name} --interactive -- sleep 3h"
        raise Refusal(
            f"labstrap cannot attach this editor to a pod: {workplace.why_no_attaching(unfit[0])}",
            next_step=f"Install VS Code from code.visualstudio.com. Or get a pod, and attach by hand: {by_hand}",
        )
    raise Refusal(
        f"{named[0].title}'s command `{named[0].command}` was not found",
        next_step=f"Install {named[0].title}, and its shell command from the command palette.",
    )


def require_ready(place: Workplace, editor: Editor) -> None:
    if isinstance(place, AttachedPod):
        attach.require_kubectl(place.context, editor)


def opening(place: Workplace, editor: Editor, folder: str) -> list[str]:
    authority = place.authority()
    uri = f"vscode-remote://{authority}" if authority else "file://"
    return editor.argv("--folder-uri", uri + urllib.parse.quote(folder, errors="surrogateescape"))


def install_extensions(place: Workplace, editor: Editor) -> None:
    if not place.authority():
        return
    wanted = (
        place.context.profile.editor.pod_extensions if isinstance(place, AttachedPod) else [editor.remote_extension]
    )
    for extension in (each for each in wanted if not is_installed(editor, each)):
        place.session.dialogue.progress(f"Installing {extension}")
        if (done := laptop.run(editor.argv("--install-extension", extension), 180)).status:
            raise Stopped(
                f"{extension} could not be installed: {done.text.strip()[-300:]}",
                next_step=f"Install it in {editor.title}, and try again.",
            )


def prepare_project(place: Workplace, folder: str) -> str:
    """Give the folder its interpreter, and terminals with a job's environment. What the user has chosen stays.

    Returns a note if the settings could not be written.
    """
    host, context = place.files(), place.context
    name = f"terminal-{'-'.join(filter(None, [context.name, context.project]))}.sh"
    file = f'"$HOME/{STATE_FOLDER}/{name}"'
    # A container that is a job's step cannot be entered from the editor's login.
    wrap = "" if place.wrap().startswith("srun ") else place.wrap()
    text = f"{place.environment()}\n{environment.interactive_shell(wrap)}\n"
    writing = (
        f'umask 077; mkdir -p "$HOME/{STATE_FOLDER}" && printf %s {shlex.quote(text)} >{file}.$$ && mv {file}.$$ {file}'
    )
    said = host.run(f'cd {shlex.quote(folder)} || exit; echo "$HOME"; {writing} && echo written; :', probe.deadline())
    if said.status:
        raise Refusal(f"{folder} is not a folder on {place.title}", next_step="Name another PATH.")
    home, *rest = said.text.splitlines()
    wanted: list[dict[str, Any]] = []
    if place.interpreter():
        wanted.append({"keys": ["python.defaultInterpreterPath"], "value": place.interpreter()})
    if rest:
        profile = {"path": "bash", "args": ["-l", f"{home}/{STATE_FOLDER}/{name}"]}
        wanted.append({"keys": ["terminal.integrated.profiles.linux", "labstrap"], "value": profile})
        wanted.append({"keys": ["terminal.integrated.defaultProfile.linux"], "value": "labstrap"})
    item = Item(id="interpreter", kind="settings", path=f"{folder}/.vscode/settings.json", settings=wanted)
    outcome = Executor(host, f"{home}/{STATE_FOLDER}/backups").apply(item)
    if outcome.status in DONE:
        return ""
    choosing = f" Choose {place.interpreter()} as the interpreter." if place.interpreter() else ""
    return f"{item['path']} was left alone ({outcome.message}), so terminals lack your environment.{choosing}"


def start(place: Workplace, editor: Editor, folder: str) -> None:
    env = attach.environment(place.context) if isinstance(place, AttachedPod) else None
    if (done := laptop.launch(opening(place, editor, folder), env=env)).status:
        raise Stopped(
            f"{editor.title} did not start: {done.text.strip()[-300:]}", next_step="See the command by adding --print."
        )

"""What to do once a setup is done."""

import shlex

from bootstrap.engine.session import Session
from bootstrap.features import modules, pods, runai_pods
from bootstrap.features.context import Context
from bootstrap.results import Command, Report, Result, exit_code

_SHOWN = 4


def report(session: Session, results: list[Result], project: str = "") -> Report:
    context, name = session.context(project), session.setup.name
    in_order = {result.id for result in results if result.status == "ok"}
    is_ready = not exit_code(results)
    if context.project:
        return Report(setup=name, results=results, next_commands=_for_project(context, in_order) if is_ready else [])
    is_remote = not session.is_on_laptop and session.host is not None
    editor = next((each for each in context.laptop.editors if each.program), None)
    commands = []
    if is_remote and not session.answers.is_local:
        commands.append(Command(f"ssh {name}", "log in"))
    if "modules.activation" in in_order:
        commands.append(
            Command(modules.activation_command(context), f"{'there: ' if is_remote else ''}use your environment")
        )
    if not is_ready:
        # Jobs, builds and editors would only fail on what is still open.
        commands.insert(0, Command(session.again, "go on, once you have seen to what is still open"))
        notes = [runai_pods.which_environment(context)] if "starter.train.sh" in in_order else []
        return Report(setup=name, results=results, notes=notes, next_commands=commands)
    if is_remote and (workspaces := pods.workspaces(context)):
        alias = pods.alias(context, workspaces[0])
        commands = [
            Command(f"ssh {name} ./launch-{alias}.sh", "start your pod"),
            Command(f"ssh {alias}", "enter it; VS Code can too"),
        ]
    if "starter.build.sh" in in_order:
        commands = [
            Command(f"{runai_pods.starter_folder(context)}/{step}.sh", f"{step} your image")
            for step in ("build", "push")
        ]
    if in_order & {"jobs.cpu", "starter.train.sh", "pods.idle", "kube.volume"}:
        commands.append(Command(f"labstrap job {name} --test", "run a tiny job"))
    if is_remote:
        commands.append(Command(f"labstrap run {name} -- python train.py", "in your project's folder: run it there"))
    if is_remote and session.answers.works_in_pod:
        commands.append(Command(f"labstrap shell {name}", "get a terminal in a pod"))
    elif is_remote and editor:
        commands.append(Command(f"labstrap code {name}", "open the editor where the site allows it"))
    commands.append(Command(f"labstrap check {name}", "see later whether anything has drifted"))
    notes = [f"Job scripts to start from are in ~/jobs/{name}."] if "jobs.cpu" in in_order else []
    if context.laptop.editors and context.profile.editor.not_on_login:
        notes.append(context.profile.editor.not_on_login)
    if context.laptop.windows and context.answers.has_second_factor and not context.answers.is_local:
        notes.append("Windows's ssh cannot share a connection, so each of VS Code's will ask for the second factor.")
    if "starter.train.sh" in in_order:
        notes += [
            f"Scripts to submit jobs are in {runai_pods.starter_folder(context)}.",
            runai_pods.which_environment(context),
        ]
    if is_remote:
        notes.append(f"To copy data there: labstrap push {name} FOLDER {shlex.quote(context.work_folder or '~')}")
    return Report(setup=name, results=results, notes=notes, next_commands=commands[:_SHOWN])


def _for_project(context: Context, in_order: set[str]) -> list[Command]:
    commands = []
    if context.id("modules.activation") in in_order:
        commands.append(Command(modules.activation_command(context), "on the host: use its environment"))
    commands.append(Command(f"labstrap run {context.name} -- COMMAND", "from its folder here: run it as a job"))
    return [*commands, Command(f"labstrap code {context.name}", "from its folder here: open it in the editor")]

"""What to do once a setup is done."""

from bootstrap.engine.results import Command, Report, Result
from bootstrap.engine.session import Session
from bootstrap.features import git, modules
from bootstrap.formats import quoting

_SHOWN = 3


def report(session: Session, results: list[Result]) -> Report:
    context, name = session.context(), session.setup.name
    in_order = {result.id for result in results if result.status == "ok"}
    is_remote = not session.answers.is_local and session.host is not None
    folder = context.work_folder if "home.directory" in in_order else context.host.home
    project = git.clone_path(context) if git.CLONE in in_order else folder
    editor = next((each for each in context.laptop.editors if each.program), None)
    commands = []
    if is_remote:
        commands.append(Command(f"ssh {name}", "log in"))
    if "modules.activation" in in_order:
        commands.append(
            Command(modules.activation_command(context), f"{'there: ' if is_remote else ''}use your Python environment")
        )
    if "jobs.cpu" in in_order:
        commands.append(Command(f"labstrap job {name} --test", "run a tiny job in it"))
    if is_remote and editor and not context.profile.editor.not_on_login:
        commands.append(
            Command(f"{editor.command} --remote ssh-remote+{name} {quoting.sh(project)}", "open the editor there")
        )
    commands.append(Command(f"labstrap check {name}", "see later whether anything has drifted"))
    copy = f"rsync -rltP FOLDER {quoting.sh(f'{name}:{folder}/')}" if is_remote else ""
    notes = [f"Job scripts to start from are in ~/jobs/{name}."] if "jobs.cpu" in in_order else []
    notes += (
        [context.profile.editor.not_on_login] if context.laptop.editors and context.profile.editor.not_on_login else []
    )
    return Report(setup=name, results=results, notes=notes, next_commands=commands[:_SHOWN], copy_command=copy)

"""labstrap completion"""

import os
import sys
from pathlib import Path

import click

from bootstrap import locations
from bootstrap.cli import options
from bootstrap.errors import Refusal

# A start-up file must go on working after labstrap has been uninstalled.
_LINES = {
    "bash": 'if hash labstrap 2>/dev/null; then eval "$(labstrap completion bash --script)"; fi',
    "zsh": 'if hash labstrap 2>/dev/null; then eval "$(labstrap completion zsh --script)"; fi',
    "fish": "command -q labstrap; and labstrap completion fish --script | source",
}


@click.command("completion")
@click.argument("shell", type=click.Choice(list(_LINES)), required=False)
@click.option("--install", is_flag=True, help="Add the line to your shell's start-up file.")
@click.option("--remove", is_flag=True, help="Take out what --install has added.")
@click.option("--script", is_flag=True, help="Print the shell code that the line loads.")
@options.verbose
def command(shell: str | None, install: bool, remove: bool, script: bool) -> None:
    """Print the line that lets Tab complete commands, flags, setups, sites, job ids and the keys of --set.

    The shell is your own by default. Tab uses only what this laptop knows, and so never asks you to log in.
    """
    if install + remove + script > 1:
        raise click.UsageError("give only one of --install, --remove and --script")
    shell = shell or _own_shell()
    if script:
        click.echo((Path(__file__).parent / "shells" / f"completion.{shell}").read_text(), nl=False)
        return
    path = _startup_file(shell)
    shown = locations.abbreviate(path, locations.home())
    if remove:
        has_changed = _edit(path, shell, "absent")
        click.echo(f"Took labstrap's lines out of {shown}." if has_changed else f"{shown} has no lines of labstrap's.")
    elif install:
        has_changed = _edit(path, shell, "present")
        click.echo(f"{'Added the line to' if has_changed else 'The line is already in'} {shown}.")
        click.echo("Tab completes labstrap's commands in each new terminal.")
    else:
        click.echo(_LINES[shell])
        click.echo(f"To add that line to {shown}: labstrap completion {shell} --install", err=True)


def _own_shell() -> str:
    shell = os.path.basename(os.environ.get("SHELL", ""))
    if shell not in _LINES:
        problem = f"your shell is {shell or 'not known'}, and labstrap completes only in bash, zsh and fish"
        raise Refusal(problem, next_step="If you use one of those, name it: labstrap completion bash")
    return shell


def _startup_file(shell: str) -> str:
    home = locations.home()
    if shell == "fish":
        return f"{os.environ.get('XDG_CONFIG_HOME') or f'{home}/.config'}/fish/completions/labstrap.fish"
    if shell == "zsh":
        return f"{os.environ.get('ZDOTDIR') or home}/.zshrc"
    # Each terminal on macOS is a login shell, which reads only the first of these that exists.
    names = (".bash_profile", ".bash_login", ".profile") if sys.platform == "darwin" else (".bashrc",)
    return next((f"{home}/{name}" for name in names if os.path.exists(f"{home}/{name}")), f"{home}/{names[0]}")


def _edit(path: str, shell: str, state: str) -> bool:
    """Add or take out the marked block. Returns whether the file has changed."""
    from bootstrap.resources.files import paths
    from bootstrap.state import store
    from bootstrap.writer import DONE, Item, LocalDisk, Writer

    item = Item(id="completion", kind="block", path=path, state=state, label="completion", content=_LINES[shell])
    outcome = Writer(LocalDisk(), store.backups()).apply(item | {"validate": paths.judge_of(path)})
    if outcome.status not in DONE:
        next_step = f"Add this line by hand:\n{_LINES[shell]}" if state == "present" else "Take its lines out by hand."
        raise Refusal(f"{path} was left as it is: {outcome.message}", next_step=next_step)
    return outcome.status == "changed"

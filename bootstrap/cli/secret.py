"""labstrap secret"""

import contextlib
import sys

import click

from bootstrap import schedulers
from bootstrap.cli import options
from bootstrap.cli.job_commands import session_of
from bootstrap.errors import Refusal
from bootstrap.features import secrets
from bootstrap.formats import text
from bootstrap.jobs import tokens
from bootstrap.resources import secret
from bootstrap.state.lock import Lock

_LONGEST = 65536
_key = click.argument("key", callback=options.read_by(secret.key))


@click.group("secret")
def command() -> None:
    """Keep tokens, such as HF_TOKEN, on the host. Your jobs, shells and notebooks get them as variables."""


@command.command("set", context_settings={"allow_extra_args": True})
@options.setup_name
@_key
@options.verbose
def set_secret(name: str, key: str) -> None:
    """Set a token. It is asked for, or read from stdin."""
    if click.get_current_context().args:
        raise click.UsageError("leave the value out, since other people can see a command line; it is asked for")
    lock = Lock(name)
    with contextlib.closing(lock), session_of(name) as session:
        context = session.context()
        is_file = not context.answers.scheduler.is_plain_kubernetes
        if is_file and not schedulers.of(context).path_in_job(secrets.path(context)):
            next_step = f"Name the lab's folder on the storage that pods mount: {session.again} --set homes=FOLDER"
            raise Refusal(f"pods cannot see {secrets.folder(context)}, where the token would be", next_step=next_step)
        typed = session.dialogue.secret(key) if sys.stdin.isatty() else text.decode(sys.stdin.buffer.read(_LONGEST))
        try:
            value = secret.value(typed or "")
        except ValueError as error:
            raise Refusal(str(error), next_step="Run the command again, and paste just the token.") from None
        lock.take(create=True)
        tokens.put(session, key, value)
    click.echo(f"{key} is set. Jobs, shells and notebooks that start from now on get it.")


@command.command("list")
@options.setup_name
@options.of_output
def list_secrets(name: str, output_format: str) -> int:
    """Show the tokens' names, and never their values."""
    with session_of(name) as session:
        keys, is_exposed = tokens.listed(session)
        if is_exposed:
            path = secrets.path(session.context())
            session.dialogue.say(f"Other people can read {path}. Make new tokens, and set each again.")
    options.show_as(
        output_format, keys or [f"No secrets. To add one: labstrap secret set {name} HF_TOKEN"], secrets=keys
    )
    return int(is_exposed)


@command.command("remove")
@options.setup_name
@_key
@options.verbose
def remove_secret(name: str, key: str) -> None:
    """Delete a token from the host."""
    lock = Lock(name)
    with contextlib.closing(lock), session_of(name) as session:
        lock.take(create=True)
        tokens.remove(session, key)
    click.echo(f"{key} is removed. Jobs that are running still have it.")

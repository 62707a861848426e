"""labstrap tunnel"""

import click

from bootstrap.cli import options, workplace
from bootstrap.cli.connected import check_if_overdue
from bootstrap.cli.sizes import Sizes
from bootstrap.editor import services
from bootstrap.editor.services import Wanted
from bootstrap.engine.hosts import Hosts
from bootstrap.errors import Stopped
from bootstrap.formats.diffs import printable


@click.command("tunnel")
@options.setup_name
@click.argument("what", metavar="SERVICE|PORT")
@click.argument("words", metavar="[-- WORDS]", nargs=-1)
@click.option("--in", "path", metavar="FOLDER", help="Default: your project, or your folder.")
@click.option("--local-port", type=click.IntRange(1, 65535), help="Default: the service's usual one if it is free.")
@workplace.options
@options.verbose
def command(
    name: str,
    what: str,
    words: tuple[str, ...],
    path: str | None,
    local_port: int | None,
    sizes: Sizes,
    choices: workplace.Choices,
) -> None:
    """Start a service in your environment, in a job or pod where the site has them, and print its address here.

    SERVICE is jupyter, tensorboard, or one of your lab's. WORDS are further options for it or, with a PORT, the command
    that listens there. Ctrl-C ends the service, and the job or pod if this command started it.
    """
    with workplace.opened(name, path, sizes, choices, is_service=True) as place:
        service = Wanted.read(place.context, what, words)
        services.free_port(service, local_port)
        folder, commands, dialogue = place.folder(path), place.commands(), place.session.dialogue
        if choices.only_print:
            values = services.placeholders(place.context, "PORT", "SECRET", "PRIVATE_FOLDER")
            options.show(map(printable, [*commands, service.opening(place, folder), service.script(values)]))
            return
        place.require_ready(folder)
        place.require_gpus()
        with (
            place.allocated(choices.wait, keep=False),
            services.serving(place, service, folder, local_port) as tunnel,
        ):
            is_ours = place.is_job and not place.is_reused
            ending = "ends it and gives its resources back" if is_ours else "ends it"
            dialogue.rest()
            subject = f"You are connected to port {what}" if service.is_port else f"{what} is running"
            headline = f"{subject} on {place.title}. Open the address below on this laptop. Ctrl-C {ending}."
            dialogue.say("\n".join(filter(None, [headline, tunnel.note, *workplace.notes(place, frozenset({"gpus"}))])))
            click.echo(tunnel.url)
            check_if_overdue(Hosts(place.session))
            dialogue.rest()
            output = tunnel.wait()
        problem = f"{what} on {place.title.partition(' (')[0]} has ended:"
        raise Stopped(problem, *output.splitlines(), next_step="Run the same command to start it again.")

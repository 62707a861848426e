"""labstrap doctor"""

import subprocess
from collections.abc import Iterator

import click

from bootstrap.cli import candidates, options
from bootstrap.cli.terminal import Terminal
from bootstrap.doctor import chain
from bootstrap.engine.session import Session
from bootstrap.errors import Refusal
from bootstrap.fleet.machines import hosts_of
from bootstrap.reports import as_text, ticket
from bootstrap.reports.style import paint, status, wrapped
from bootstrap.results import Result, exit_code
from bootstrap.state import store


@click.command("doctor")
@click.argument("name", required=False, shell_complete=candidates.saved_names)
@click.option("--report", "to_desk", is_flag=True, help="Print a redacted summary, addressed to the site's help desk.")
@options.of_output
def command(name: str | None, to_desk: bool, output_format: str) -> int:
    """Walk from your laptop to the cluster, and stop at the first thing that fails. It changes nothing.

    In a terminal it may log in once. With no NAME it walks every setup.
    """
    if not (names := [name] if name else store.names()):
        raise Refusal("there is no setup to look at", next_step="Make one with: labstrap setup")
    with Terminal() as terminal:
        walks = [_walk(store.load(each), terminal) for each in names]
    results = [result for _, found in walks for result in found]
    tickets = [ticket.render(session, found, _ssh_version()) for session, found in walks] if to_desk else []
    lines = tickets or (line for session, found in walks for line in _lines(session, found))
    options.show_as(output_format, lines, results=results, **({"tickets": tickets} if to_desk else {}))
    return exit_code(results)


def _walk(setup: store.Setup, terminal: Terminal) -> tuple[Session, list[Result]]:
    hosts = hosts_of(setup, terminal)
    try:
        if setup.fleet:
            hosts.log_in(hosts.sessions, leave_no_trace=False)
            hosts.become_root(hosts.sessions, may_ask=True)
        # The first host that is out of reach, else the first.
        session = min(hosts.sessions, key=lambda each: each.host is not None)
        return session, chain.walk(session)
    finally:
        hosts.close(keep_open=True, keep_folders=True)


def _lines(session: Session, results: list[Result]) -> Iterator[str]:
    name = session.setup.name
    yield f"{paint(name, 'bold')} ({session.host_label})"
    *passed, last = results
    for result in passed if last.status != "ok" else results:
        first, *rest = wrapped(f"{result.detail}\n{result.next}" if result.next else result.detail, 11)
        yield from (f"  {status(result.status)} {first.lstrip()}", *rest)
    if last.status == "ok":
        yield "Everything on the way works."
    else:
        yield paint(f"The first thing that fails: {last.id.removeprefix('doctor.').replace('_', ' ')}", "red")
        yield from as_text.diagnosis(last)
        yield f"For a message to the help desk: labstrap doctor {name} --report"


def _ssh_version() -> str:
    try:
        return subprocess.run(["ssh", "-V"], capture_output=True, text=True).stderr.split(",")[0].strip()
    except OSError:
        return "no ssh"

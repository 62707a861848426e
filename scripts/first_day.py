"""Plays a first day against a test cluster, and writes it into docs/quickstart.md and docs/run.svg.

It needs root and what scripts/test installs: .venv/bin/python scripts/first_day.py
"""

import copy
import html
import itertools
import re
import shlex
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from support.cluster import Cluster  # noqa: E402
from support.host import HOMES, PASSWORD, Member  # noqa: E402
from support.index import Index  # noqa: E402
from support.laptop import Laptop  # noqa: E402
from support.terminal import Terminal  # noqa: E402
from support.tools import serving  # noqa: E402

USER = "ada"
PROFILE = """name: vision
answers:
  host: 127.0.0.1
  port: {port}
  second_factor: no
  homes: {homes}
  group: lab
  download_mirror: http://127.0.0.1:1
"""
TRAIN = """import pathlib, labtools
for epoch in (1, 2, 3):
    print(f"epoch {epoch}: loss {1 / epoch:.2f}")
pathlib.Path("results").mkdir(exist_ok=True)
pathlib.Path("results/loss.txt").write_text(f"{1 / epoch}")
"""
PROJECT = {"requirements.txt": "labtools\n", "train.py": TRAIN}
COLOURS = {"default": "#e6edf3", "green": "#7ee787", "red": "#ff7b72", "brown": "#e3b341", "grey": "#8b949e"}


class Span(NamedTuple):
    text: str
    colour: str = "default"
    is_bold: bool = False


Line = list[Span]


def plain(line: Line) -> str:
    return "".join(span.text for span in line).rstrip()


def start(laptop: Laptop, *arguments: str) -> Terminal:
    """In a terminal so wide that no line breaks in the middle of a word."""
    terminal = Terminal(laptop, *arguments)
    terminal.child.setwinsize(300, 140)
    terminal._screen.resize(300, 140)
    return terminal


def screen(terminal: Terminal, laptop: Laptop, expect: int = 0) -> list[Line]:
    """The command and all that it printed, with the throwaway home given an ordinary name."""
    assert terminal.exit_code() == expect, terminal.text
    lines = [[Span("$ ", "grey"), Span(shlex.join(["labstrap", *terminal.child.args[3:]]), is_bold=True)]]
    cells = terminal._screen.buffer
    for row in range(max(row for row, text in enumerate(terminal._screen.display) if text.strip()) + 1):
        runs = itertools.groupby(
            (cells[row][column] for column in range(terminal._screen.columns)), lambda cell: (cell.fg, cell.bold)
        )
        texts = (("".join(cell.data for cell in run), style) for style, run in runs)
        *spans, last = (Span(text.replace(str(laptop.home), f"/home/{USER}"), *style) for text, style in texts)
        lines.append([*spans, last._replace(text=last.text.rstrip())])
    return lines


def folded(lines: list[Line], first: str, until: str, what: str) -> list[Line]:
    """With a note in place of the lines from the one that holds `first` to just before the one that holds `until`."""
    begin = next(number for number, line in enumerate(lines) if first in plain(line))
    end = next(number for number, line in enumerate(lines) if number > begin and until in plain(line))
    return [*lines[:begin], [Span(f"[... {what} ...]", "grey")], *lines[end:]]


def add_member(cluster: Cluster) -> Member:
    cluster.sh(f"useradd -l -m -u 20001 -s /bin/bash -G lab {USER}; echo {USER}:{PASSWORD} | chpasswd -c SHA512")
    return Member(cluster, USER, 20001, f"/home/{USER}")


def play(stack: ExitStack) -> dict[str, list[Line]]:
    cluster = Cluster()
    stack.callback(cluster.destroy)
    laptop = Laptop()
    stack.callback(laptop.destroy)
    member, index = add_member(cluster), Index(laptop.folder / "index")
    index.add("labtools", "1.0")
    index.address = stack.enter_context(serving(index.folder))
    index.offer(member)
    laptop.start_agent()
    laptop.install_editor()
    laptop.profile(PROFILE.format(port=cluster.port, homes=HOMES), "vision.yml")
    in_project = copy.copy(laptop)
    in_project.folder = laptop.project("thesis", PROJECT)

    terminal = start(laptop, "setup", "vision.yml")
    terminal.answer("Your user name there", USER)
    terminal.answer("Trust this key?", "y")
    terminal.answer("password:", PASSWORD)
    terminal.answer("Go ahead?", "y")
    for prompt in ("Enter passphrase", "same passphrase again", "Enter passphrase for /"):
        terminal.answer(prompt, "open-sesame")
    shown = {"setup": screen(terminal, laptop)}
    shown["run"] = screen(start(in_project, "run", "vision", "--gpus", "1", "--", "python", "train.py"), laptop)
    shown["queue"] = screen(start(in_project, "queue", "vision"), laptop)
    shown["pull"] = screen(start(in_project, "pull", "vision", "results"), laptop)
    member.sh(f"chmod 777 {member.folder}")
    shown["check"] = screen(start(laptop, "check"), laptop, expect=1)
    return shown


def drawing(lines: list[Line]) -> Iterator[str]:
    width, height = 32 + 8 * max(len(plain(line)) for line in lines), 24 + 18 * len(lines)
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-size="13" '
        'font-family="ui-monospace,Menlo,Consolas,DejaVu Sans Mono,monospace">'
    )
    yield '<rect width="100%" height="100%" rx="8" fill="#0d1117"/>'
    for row, line in enumerate(lines):
        if plain(line):
            yield f'<text x="16" y="{28 + 18 * row}" xml:space="preserve">{"".join(map(drawn, line))}</text>'
    yield "</svg>"


def drawn(span: Span) -> str:
    weight = ' font-weight="bold"' * span.is_bold
    return f'<tspan fill="{COLOURS.get(span.colour, COLOURS["default"])}"{weight}>{html.escape(span.text)}</tspan>'


def main() -> None:
    with ExitStack() as stack:
        shown = play(stack)
    setup = shown["setup"]
    run = folded(shown["run"], "On 127.0.0.1", "Sent ", "the project's environment is built")
    transcripts = ["\n".join(map(plain, each)) for each in (setup, [*run, [], *shown["queue"], [], *shown["pull"]])]
    short = folded(setup, "Setting up", "is ready", "the questions, the preview and the login")
    picture = "\n".join(drawing([*short, [], *shown["check"]])) + "\n"
    for path in (ROOT, tempfile.gettempdir()):
        assert f"{path}/" not in "".join(transcripts) + picture, f"the output shows {path}"
    page = ROOT / "docs/quickstart.md"
    text, found = re.subn(
        r"(?s)```console\n.*?```", lambda _: f"```console\n{transcripts.pop(0)}\n```", page.read_text()
    )
    assert found == 2, f"{page} needs exactly two console blocks"
    page.write_text(text)
    (ROOT / "docs/run.svg").write_text(picture)


if __name__ == "__main__":
    main()

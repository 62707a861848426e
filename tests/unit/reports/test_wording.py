"""What a newcomer reads: whole sentences at 80 columns, with none of our own words masked."""

import ast
import re

import click
import pytest
from support.logic import site_context
from support.needs import ROOT

from bootstrap.features import runai_pods
from bootstrap.formats import diffs
from bootstrap.reports import as_text, short_preview
from bootstrap.results import Command, Preview, Report, Result

LONG = "there is no safe place to keep the password (there is no keyring in this login), so nothing can be pushed yet"


@pytest.fixture(autouse=True)
def narrow(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


def result(name, status="drift", **fields):
    return Result(setup="lab", host="node", id=name, place="remote", path=None, status=status, **fields)


def read(lines):
    rows = click.unstyle("\n".join(lines)).splitlines()
    assert max(map(len, rows)) < 80, "\n".join(rows)
    return rows, " ".join(" ".join(rows).split())


def test_the_short_preview_fits_a_screen_and_cuts_no_note_obstacle_or_command():
    command = f"tar -xf /mnt/lab/{'long/' * 12}sample.tar && touch ~/unpacked"
    results = [result(f"file:{number}", detail="", reason=f"File {number}", action="write") for number in range(30)]
    results += [result("run:tar", detail="", action="run it", commands=[command])]
    results += [result("registry.store", "waiting", reason="Where the registry's password is kept", detail=LONG)]
    note = "The profile has changed: " + ", ".join(["its resources"] * 8)
    rows, text = read(short_preview.lines(Preview(setup="lab", results=results, notes=[note], assumed=True)))
    assert len(rows) <= 21 and re.search(r"\.\.\. and \d+ more", text)
    assert all(each in text for each in (note, LONG, "touch ~/unpacked", "before anything is replaced."))


def test_the_whole_preview_and_the_card_fit_80_columns():
    about = {"reason": LONG, "detail": LONG, "short_path": f"~/{'folder/' * 8}"}
    results = [result("caches.vscode-server", action="link it", **about), result("home.directory", "ok", **about)]
    read(as_text.preview(Preview(setup="lab", results=results, assumed=True)))
    line = "labstrap run a-long-name -- python train.py"
    commands = [Command(line, "in your project's folder: run it there"), Command("ssh lab", "log in")]
    rows, _ = read(as_text.card(Report(setup="lab", results=results, next_commands=commands), verbose=True))
    assert f"  {line}" in rows


def test_a_card_needs_no_next_command():
    assert "is ready" in read(as_text.card(Report(setup="lab", results=[]), verbose=True))[1]


def _written(node):
    """The text of an expression, with a word for each part that only the run knows."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    if isinstance(node, ast.JoinedStr):
        return "".join(map(_written, node.values))
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        return _written(node.left) + _written(node.right)
    return _written(node.body) if isinstance(node, ast.IfExp) else "word"


def test_no_message_of_ours_reads_as_a_secret():
    """A finding is masked whole, since it may quote a program. So none may say "password: " and go on."""
    files = (ROOT / "bootstrap").rglob("*.py")
    texts = {_written(node) for file in files for node in ast.walk(ast.parse(file.read_text()))}
    sentences = [text for text in texts if re.search(r"[a-z]+ [a-z]+ [a-z]+: ", text)]
    assert len(sentences) > 100
    assert [text for text in sentences if diffs.mask(text) != text and "\n" not in text] == []


def test_a_folder_that_pods_cannot_see_comes_with_a_next_step():
    said = runai_pods.which_environment(site_context("runai", user="ada", lab="nlp", homes="/mnt/other"))
    assert "only /mnt/nlp/scratch, and not /mnt/other/ada" in said and "labstrap setup runai --set homes=" in said

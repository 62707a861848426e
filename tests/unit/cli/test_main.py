"""The command's start."""

import re

import pytest

from bootstrap.cli.overview import COMMANDS


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_starts_in_a_new_interpreter(laptop, name):
    """Most other tests run in one that has imported everything, where a wrong order of imports would not show."""
    laptop.env["PYTHONSAFEPATH"] = "1"
    assert f"labstrap {name}" in laptop.run(name, "--help").out


def test_the_help_lists_each_command_on_one_line_of_a_small_terminal(laptop):
    lines = laptop.run("--help").out.splitlines()
    assert max(map(len, lines)) < 80
    for name, summary in COMMANDS.items():
        assert [name, summary] in [line.split(None, 1) for line in lines]


def test_the_help_imports_no_command(laptop):
    laptop.env["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = set(re.findall(r"bootstrap\.(\S+)", laptop.run("--help").err))
    assert imported == {"cli", "cli.main", "cli.overview", "errors", "locations"}


@pytest.mark.parametrize(
    "typed, meant",
    [
        ("rnu", "run"),
        ("qeue", "queue"),
        ("Setup", "setup"),
        ("status", "queue"),
        ("jobs", "queue"),
        ("help", "--help"),
        ("help pull", "pull --help"),
        ("jupyter", "tunnel jupyter"),
        ("jupiter", "tunnel jupyter"),
        ("xyzzy", ""),
    ],
)
def test_a_slip_gets_a_suggestion(laptop, typed, meant):
    said = laptop.run(*typed.split(), expect=2).err
    assert re.findall(r"Did you mean `labstrap (.*)`", said) == ([meant] if meant else [])

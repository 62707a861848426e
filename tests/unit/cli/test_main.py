"""The command's start."""

import pytest

from bootstrap.cli.main import COMMANDS


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_starts_in_a_new_interpreter(laptop, name):
    """Most other tests run in one that has imported everything, where a wrong order of imports would not show."""
    laptop.env["PYTHONSAFEPATH"] = "1"
    assert f"labstrap {name}" in laptop.run(name, "--help").out

"""No command or flag is left out of the calls that tests/scenarios/test_every_flag.py runs."""

import click
from support import calls


def test_every_flag_of_every_command_has_a_call():
    listed = [call for group in calls.GROUPS for call in calls.of(group)]
    lacking = []
    for path, command in calls.commands().items():
        own = [call for call in listed if call.path == path]
        if not own and (not isinstance(command, click.Group) or command.invoke_without_command):
            lacking.append(" ".join(path))
        used = calls.ADDED.union(*(call.flags for call in own))
        options = (each for each in command.params if isinstance(each, click.Option))
        lacking += [" ".join([*path, each.opts[-1]]) for each in options if not used & set(each.opts)]
    assert not lacking, "add each to a line in tests/support/calls.py"

"""What happens to a setup's records when its answers name another host or account."""

from bootstrap.facts import HostFacts
from bootstrap.profiles.answers import Answers
from bootstrap.state import journal
from bootstrap.state.store import Past, Setup

_HOSTS_REMEMBERED = 3


def follow_answers(setup: Setup, earlier: Answers) -> bool:
    """Returns whether the setup has moved since it had the `earlier` answers."""
    old, new = map(_account, (earlier, setup.answers()))
    if old != new:
        _move(setup, old, new)
    return old != new


def _account(answers: Answers) -> str:
    volume = f"/{answers.text('namespace')}/{answers.text('pvc')}" if answers.works_in_pod else ""
    return f"{answers.text('user')}@{answers.text('host')}{volume}"


def _move(setup: Setup, old: str, new: str) -> None:
    """Another host or account starts a new journal. What was done on the laptop still needs its record."""
    steps, resumed = journal.net(setup.steps()), setup.past.get(new, Past([], {}))
    left = Past(
        [step for step in steps if step.resource.place == "remote"],
        {name: each for name, each in setup.settled.items() if each.place == "remote"},
    )
    past = {login: each for login, each in (setup.past | {old: left}).items() if login != new and each.steps}
    setup.past = dict(list(past.items())[-_HOSTS_REMEMBERED:])
    setup.inherited, setup.journal = [step for step in steps if step.resource.place == "laptop"] + resumed.steps, []
    setup.settled = {name: each for name, each in setup.settled.items() if each.place == "laptop"} | resumed.settled
    setup.host_facts, setup.groups_never_gained = HostFacts(), []

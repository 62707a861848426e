"""The two setups of a rehearsal: the tester's, which logs in, and the newcomer's, which does the rest."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct, structs

from bootstrap.engine import drafts
from bootstrap.engine.drafts import Draft
from bootstrap.engine.session import Session
from bootstrap.features import steps
from bootstrap.profiles import loading
from bootstrap.profiles.answers import Answers, Layer, base_key, given_on_command_line
from bootstrap.profiles.schema import Pinned
from bootstrap.state.journal import Inputs
from bootstrap.state.store import Setup

# Answers that are about the tester's laptop, and would lead the newcomer to its files.
_OF_THE_LAPTOP = ("key", "agent_key", "jump", "windows_key", "forward_agent")
# A profile's variables that would lead an installer to a cache of the tester's or the lab's.
_CACHES = re.compile(r"CACHE|PKGS_DIRS|^XDG_|^UV_\w+_DIR$")


class Order(Struct, frozen=True):
    """What to rehearse."""

    profile: str
    answers_file: str | None = None
    settings: tuple[str, ...] = ()
    runs_commands: bool = False
    # How long the job may wait.
    minutes: int = 30


def tester(order: Order) -> tuple[Draft, Layer]:
    """Give the draft that logs in, with the tester's saved setup if they have one, and the answers of the flags."""

    def flags_for(pinned: Pinned) -> Layer:
        return given_on_command_line({}, pinned.profile.questions, order.answers_file, order.settings, ())

    draft = drafts.draft(order.profile, None, lambda pinned: Answers(pinned, {}, flags_for(pinned)).text("cluster"))
    if draft.saved:
        draft.saved.require_member()
    if draft.saved and draft.pinned is draft.saved.inputs.pinned:
        # The saved copy has stood in for a profile that cannot be read, and a newcomer has none.
        draft.pinned = loading.load(draft.pinned.source)
    flags = flags_for(draft.pinned)
    draft.given |= flags
    return draft, flags


def newcomer(testers: Session, flags: Layer, skip: Sequence[str]) -> Setup:
    """Take from the tester only what a newcomer is asked. Their other answers could hide a fault of the profile."""
    real, theirs = testers.setup, testers.answers
    pinned = real.inputs.pinned
    asked = {"cluster", "host", "port", *Answers(pinned, {}, flags).missing()}
    given = {
        key: value
        for key, value in real.inputs.given.items()
        if base_key(key) in asked or theirs.questions[base_key(key)].personal
    }
    given = {key: value for key, value in (given | flags).items() if key not in _OF_THE_LAPTOP}
    given |= {"user": theirs.text("user"), "jump": ""}
    given["skip"] = [*Answers(pinned, {}, given).items("skip"), *skip]
    variables = {name: value for name, value in pinned.profile.env.items() if not _CACHES.search(name)}
    pinned = structs.replace(pinned, profile=structs.replace(pinned.profile, env=variables))
    inputs = Inputs(pinned=pinned, given=given, discovered={"key": "~/.ssh/id_ed25519"})
    return Setup(name=real.name, inputs=inputs, confirmed=list(real.confirmed))


def left_out(testers: Session) -> Iterator[tuple[str, str]]:
    """List the features that cannot be rehearsed. The reason is empty for one that the profile has no use for."""
    context, answers, profile = testers.context(), testers.answers, testers.answers.profile
    titles = "; ".join(context.filled(step.title) for step in steps.applicable(context).values())
    yield "steps", titles and f"only a person can do these: {titles}"
    yield "ssh.agent", ""
    yield "secrets", "a person types each token" if profile.secrets else ""
    yield "registry", "its login would go into your keyring" if answers.text("registry") else ""
    yield "hosts", f"each would take another login: {', '.join(profile.hosts)}" if profile.hosts else ""
    yield "pods", "a pod would write in your real folder" if answers.scheduler.in_pods else ""
    yield "windows", "it would change your Windows profile" if testers.laptop.windows else ""
    if testers.laptop.windows:
        yield "vscode", "it would change the VS Code of your Windows profile"
    if caches := [name for name in profile.env if _CACHES.search(name)]:
        yield "env", f"a build would fill the real caches, so these are not set: {', '.join(caches)}"

"""From a target and answers to the setup that a run works on. Nothing is saved here."""

import socket
from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import fnmatch

from msgspec import structs

from bootstrap import locations
from bootstrap.discover import laptop_answers
from bootstrap.engine import further_hosts
from bootstrap.errors import Refusal, did_you_mean
from bootstrap.profiles import loading, sources, values
from bootstrap.profiles.answers import Answers, Layer
from bootstrap.profiles.schema import Pinned
from bootstrap.state import host_change, store
from bootstrap.state.journal import Inputs
from bootstrap.state.lock import Lock
from bootstrap.state.store import Setup
from bootstrap.transport.user_config import UserConfig


@dataclass
class Draft:
    """A setup while its answers are still being given."""

    name: str
    pinned: Pinned
    saved: Setup | None
    given: Layer
    notes: list[str] = field(default_factory=list)
    # What the questionnaire has found out, on the laptop or after its login.
    found: Layer = field(default_factory=dict)
    # For one of a profile's further `hosts`: its first host's setup, and its alias.
    parent: tuple[Setup, str] | None = None
    _discovered: dict[str, Layer] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Made now, so that it notices a run that changes the setup while questions are asked.
        self.lock = Lock(self.name)
        if not self.parent and not (self.saved and self.saved.inputs.pinned.hashes == self.pinned.hashes):
            self.notes = [*self.pinned.notes, *self.notes]

    def rename(self, name: str) -> None:
        self.name, self.lock, self._discovered = name, Lock(name), {}

    def answers(self) -> Answers:
        return Answers(self.pinned, self.discovered(), self.given)

    def discovered(self) -> Layer:
        """Pinned once saved, so that a setup does not follow later edits of the user's ssh config."""
        stated = Answers(self.pinned, {}, self.given)
        host = stated.text("host")
        if host not in self._discovered:
            kept = self.saved.inputs.discovered if self.saved else {}
            is_same = self.saved is not None and self.saved.answers().text("host") == host
            key = {name: kept[name] for name in ("key", "agent_key") if name in kept}
            found = laptop_answers.discover(self.name, host)
            if key:
                found.pop("agent_key", None)
            self._discovered[host] = kept if is_same else found | key
        found = self._discovered[host] | self.found
        return {name: value for name, value in found.items() if not (name == "agent_key" and stated.text("key"))}

    def inputs(self) -> Inputs:
        projects = self.saved.inputs.projects if self.saved else {}
        return Inputs(pinned=self.pinned, given=dict(self.given), discovered=self.discovered(), projects=projects)

    def finish(self, is_complete: bool = True) -> Setup:
        """Without `is_complete`, the answers need only do for a login."""
        answers = self.answers()
        _refuse_wrong_machine(answers)
        if is_complete or answers.forbidden():
            answers.require_valid()
        if not answers.is_local and (where := UserConfig(locations.home(), self.name).aliases().get(self.name)):
            problem = f"'{self.name}' is already a Host in your ssh config ({where})"
            raise Refusal(problem, next_step="Choose another name with --name NAME.")
        setup = (
            structs.replace(self.saved, inputs=self.inputs())
            if self.saved
            else Setup(name=self.name, inputs=self.inputs())
        )
        if self.parent:
            first, setup.alias = self.parent
            setup.parent, setup.confirmed = first.name, list(first.confirmed)
        earlier = self.saved.answers() if self.saved else answers
        was_used = any(step.resource.place == "remote" for step in setup.steps())
        if host_change.follow_answers(setup, earlier) and was_used:
            old, new = map(_place_of, (earlier, answers))
            self.notes.append(f"From now on this setup is for {new}. What it made for {old} is left there.")
        return setup


def draft(target: str, name: str | None, cluster_of: Callable[[Pinned], str]) -> Draft:
    """`cluster_of` is called for a site with several clusters, since each has a setup of its own."""
    if name is not None and not values.NAME.fullmatch(name):
        raise Refusal(
            f"--name: '{name}' must be up to 32 lower-case letters, digits, - and _, and start with no - or _"
        )
    if target in store.names() and name in (None, target):
        return _resumed(store.load(target))
    if (
        store.names()
        and not sources.is_location(target)
        and target.lower() not in [*sources.site_names(), *store.names()]
    ):
        hint = did_you_mean(target.lower(), [*store.names(), *sources.site_names()])
        raise Refusal(
            f"there is no setup or site named '{target}'. {hint}", next_step="See `labstrap list` and `labstrap sites`."
        )
    copied = store.load(target) if target in store.names() and target not in sources.site_names() else None
    pinned = _resumed(copied).pinned if copied else loading.load(target)
    given = dict(copied.inputs.given) if copied else {}
    cluster = (
        cluster_of(pinned) if pinned.profile.clusters and "cluster" in pinned.profile.questions and not copied else ""
    )
    if cluster != Answers(pinned, {}, {}).text("cluster") and cluster:
        given["cluster"] = cluster
    usual = pinned.profile.questions["cluster"].default if cluster else ""
    suffix = f"-{cluster}" if cluster != usual else ""
    name = name or pinned.profile.name[: 32 - len(suffix)] + suffix
    notice = [pinned.profile.notice] if pinned.profile.notice else []
    if name not in store.names():
        return Draft(name, pinned, None, given, notice)
    saved = store.load(name)
    if saved.inputs.pinned.site != pinned.site:
        problem = f"the setup '{name}' exists, and is for the site {saved.inputs.pinned.site}"
        raise Refusal(problem, next_step="Choose another name with --name NAME.")
    return Draft(name, pinned, saved, saved.inputs.given | given, notice + _what_changed(saved.inputs.pinned, pinned))


def of_further_host(first: Setup, alias: str, name: str) -> Draft:
    saved = store.load(name) if name in store.names() else None
    if saved and (saved.parent, saved.alias) != (first.name, alias):
        raise Refusal(
            f"the names {alias} and {name} are both taken", next_step=f"Add hosts.{alias} to the answer skip."
        )
    pinned = further_hosts.profile_of(first, alias, saved)
    return Draft(name, pinned, saved, dict(saved.inputs.given) if saved else {}, parent=(first, alias))


def _place_of(answers: Answers) -> str:
    if answers.works_in_pod:
        return f"the volume {answers.text('pvc')}".strip()
    return "this machine" if answers.is_local else f"{answers.text('user')}@{answers.text('host')}"


def _resumed(saved: Setup) -> Draft:
    pinned = saved.inputs.pinned
    if saved.parent:
        first = store.load(saved.parent) if saved.parent in store.names() else None
        is_listed = first and saved.alias in first.inputs.pinned.profile.hosts
        return (
            of_further_host(first, saved.alias, saved.name)
            if first and is_listed
            else Draft(saved.name, pinned, saved, dict(saved.inputs.given))
        )
    try:
        fresh = loading.load(pinned.source)
    except sources.Unavailable as error:
        note = f"Using the saved copy of the profile, since it cannot be read now: {error.problems[-1]}"
        return Draft(saved.name, pinned, saved, dict(saved.inputs.given), [note])
    return Draft(saved.name, fresh, saved, dict(saved.inputs.given), _what_changed(pinned, fresh))


def _what_changed(old: Pinned, new: Pinned) -> list[str]:
    if old.hashes == new.hashes:
        return []
    before, after = Answers(old, {}, {}), Answers(new, {}, {})
    changes = [
        f"{key} from '{before.text(key)}' to '{after.text(key)}'"
        for key in {**old.profile.answers, **new.profile.answers}
        if before.text(key) != after.text(key)
    ]
    sections = dict.fromkeys(key for key in (*old.written(), *new.written()) if "." not in key and key != "answers")
    changes += [f"its {name}" for name in sections if getattr(old.profile, name) != getattr(new.profile, name)]
    return [f"The profile has changed: {'; '.join(changes)}."] if changes else []


def _refuse_wrong_machine(answers: Answers) -> None:
    here, profile = socket.gethostname().lower(), answers.pinned.profile
    if (
        not answers.is_local
        and not answers.holds("laptop")
        and any(fnmatch(here, marker) for marker in profile.markers)
    ):
        raise Refusal(
            f"this machine, {here}, is part of {profile.title}, and labstrap is meant to run on your laptop",
            next_step="Run it there; or set up this account with --set host=local; or go on with --set laptop=yes.",
        )

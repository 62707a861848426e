"""A profile's further `hosts`. Each is a small setup of its own under its alias, so every command can name it."""

import os
import shlex
from collections.abc import Iterable, Iterator

import msgspec
from msgspec import structs

from bootstrap import locations
from bootstrap.engine.wanted import EVERY_FEATURE
from bootstrap.facts import LaptopFacts
from bootstrap.features.context import Context
from bootstrap.formats import ssh_config, templates
from bootstrap.profiles import scheduler_kinds
from bootstrap.profiles.answers import Layer
from bootstrap.profiles.job_schema import Jobs
from bootstrap.profiles.resource_schema import LabResource
from bootstrap.profiles.schema import Login, Lookup, Pinned, Storage
from bootstrap.state import store
from bootstrap.state.store import Setup
from bootstrap.transport.user_config import UserConfig

# What is true of the first host alone. The scheduler and the share are looked for on each.
_NOT_INHERITED = ("host", "port", "host_key", "scheduler", "homes", "done", "repo", "kubeconfig", "kube_place")


def saved(name: str) -> list[Setup]:
    return [each for each in store.others(name) if each.parent == name]


def with_theirs(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(each for name in names for each in (name, *(s.name for s in saved(name)))))


def wanted(parent: Setup) -> dict[str, str]:
    """By alias, the name of its setup: the alias itself, unless that is taken."""
    answers = parent.answers()
    skip, hosts = answers.items("skip"), {} if answers.is_local else answers.profile.hosts
    aliases = [alias for alias in hosts if "hosts" not in skip and f"hosts.{alias}" not in skip]
    if not aliases:
        return {}
    known = {each.alias: each.name for each in saved(parent.name)}
    taken = {parent.name, *store.names(), *UserConfig(locations.home(), parent.name).aliases()}
    return {
        alias: known.get(alias) or (f"{parent.name[:15]}-{alias[:16]}" if alias in taken else alias)
        for alias in aliases
    }


def unwanted(parent: Setup) -> list[Setup]:
    return [each for each in saved(parent.name) if each.alias not in parent.inputs.pinned.profile.hosts]


def profile_of(parent: Setup, alias: str, own: Setup | None) -> Pinned:
    """The first host's profile, with the member's answers there as the lab's."""
    answers = parent.answers()
    profile, address = answers.profile, ssh_config.parse_destination(answers.profile.hosts[alias].strip())
    assert address
    layer: Layer = {key: answers.value(key) for key in answers.as_texts() if key not in _NOT_INHERITED}
    layer |= {"host": address.host, "user": address.user or answers.text("user")}
    layer |= {"port": str(address.port)} if address.port else {}
    layer["skip"] = [each for each in answers.items("skip") if each.split(".")[0] in EVERY_FEATURE]
    questions = {key: structs.replace(each, required=False, asked="review") for key, each in profile.questions.items()}
    for key in questions.keys() & _NOT_INHERITED:
        questions[key] = structs.replace(questions[key], default={"scheduler": "none", "port": "22"}.get(key, ""))
    questions["scheduler"] = structs.replace(
        questions["scheduler"],
        choices=[*scheduler_kinds.names(lambda kind: kind.is_batch), *profile.schedulers, "none"],
    )
    # The rules for a cluster's jobs do not hold for a machine beside it.
    is_beside = answers.holds("scheduler") and not (own and own.answers().holds("scheduler"))
    login = profile.login
    derived = structs.replace(
        profile,
        answers=layer,
        questions=questions,
        lookups=_share_lookup(parent),
        login=Login(renew=login.renew, check=login.check, title=login.title, place=login.place, also=login.also),
        jobs=Jobs(wrap="" if profile.jobs.wrap.startswith("srun") else profile.jobs.wrap)
        if is_beside
        else profile.jobs,
        editor=structs.replace(profile.editor, not_on_login="", tunnel="") if is_beside else profile.editor,
        python=structs.replace(profile.python, only_in_pods=False),
        storage=Storage(purged=profile.storage.purged, no_conda_on=profile.storage.no_conda_on),
        hosts={},
        clusters={},
        steps={},
        resources=list(_resources(profile.resources)),
    )
    return structs.replace(
        parent.inputs.pinned, profile=derived, hashes={}, inherited_version=parent.inputs.pinned.version
    )


def _resources(listed: list[LabResource]) -> Iterator[LabResource]:
    """Give the profile's resources that a further host gets. One that needs an answer which it lacks is left out."""
    for resource in listed:
        is_due = resource.is_written_in_home if resource.every_host is None else resource.every_host
        if is_due and resource.place == "remote":
            used = templates.keys_used(msgspec.json.encode(resource).decode()) if resource.template else []
            conditions = [resource.when, *(key for key in _NOT_INHERITED if key in used)]
            yield structs.replace(resource, when=" and ".join(filter(None, conditions)))


def _share_lookup(parent: Setup) -> dict[str, Lookup]:
    context = Context(parent.name, parent.answers(), LaptopFacts(home="", system=""), parent.host_facts)
    share = shlex.quote(os.path.dirname(context.member_folder))
    command = f"[ -d {share} ] && printf '@%s\\n' {share}"
    return {"homes": Lookup(command=command, patterns=["(?m)^@(.*)$"])} if context.member_folder else {}

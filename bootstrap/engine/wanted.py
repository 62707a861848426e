"""All features together, in an order in which they can be applied."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from msgspec import structs

from bootstrap import schedulers
from bootstrap.errors import Refusal, did_you_mean
from bootstrap.features import (
    caches,
    containers,
    environments,
    git,
    home,
    host_variables,
    kube,
    lab,
    lookups,
    machine,
    machine_setup,
    members,
    modules,
    r,
    registry,
    secrets,
    services,
    software,
    ssh,
    steps,
    storage,
    synced,
    tools,
    vscode,
    windows,
)
from bootstrap.features.context import Context
from bootstrap.resources import unconfirmed
from bootstrap.resources.base import Resource
from bootstrap.resources.files.directory import Directory
from bootstrap.resources.files.file import File
from bootstrap.resources.files.link import Link
from bootstrap.resources.files.repository import Repository
from bootstrap.resources.running_job import RunningJob
from bootstrap.schedulers.request import Request


def _projects(context: Context) -> Iterator[Resource]:
    """Each synced project has a folder, an environment and a module of its own."""
    skip = context.answers.items("skip")
    for each in context.projects():
        scheduler = schedulers.of(each)
        yield synced.folder(each)
        yield from () if "python" in skip else environments.for_python(each)
        yield from r.resources(each)
        yield from () if "modules" in skip else modules.resources(each)
        yield from () if "pods" in skip or not scheduler.kind.in_pods else scheduler.environments()


def _editor_job(context: Context) -> Iterator[Resource]:
    """Only after `code` or `tunnel`, since sites dislike needless questions to their scheduler."""
    if (workspace := context.laptop.editor_job) is not None:
        scheduler, reason = (
            schedulers.of(context, Request("editor", workspace=workspace)),
            "What `labstrap code` or `tunnel` started",
        )
        if script := scheduler.editor_job():
            yield RunningJob(id="code.held", place=scheduler.place, reason=reason, script=script)


FEATURES: dict[str, Callable[[Context], Iterable[Resource]]] = {
    "ssh": ssh.resources,
    "windows": windows.resources,
    "steps": steps.resources,
    "lookups": lookups.resources,
    "variables": host_variables.resources,
    "vscode": vscode.resources,
    "home": home.resources,
    "caches": caches.resources,
    "resources": lab.resources,
    "services": services.resources,
    "git": git.resources,
    "python": environments.for_python,
    "r": r.resources,
    "modules": modules.resources,
    "software": software.resources,
    "containers": containers.resources,
    "jobs": lambda context: schedulers.of(context).resources("jobs"),
    "secrets": secrets.resources,
    "tools": tools.resources,
    "kube": kube.resources,
    "registry": registry.resources,
    "starter": lambda context: schedulers.of(context).resources("starter"),
    "pods": lambda context: schedulers.of(context).resources("pods"),
    "projects": _projects,
    "storage": storage.resources,
    "code": _editor_job,
}
MACHINE_FEATURES = {
    "ssh": ssh.known_hosts,
    "machine": lambda context: (*machine.resources(context), *machine_setup.resources(context)),
    "members": members.resources,
    # After the members, as one of whom they may have to be made.
    "data": machine.data_folders,
}
# One of a profile's further `hosts` gets the way in, the lab's files, and what `run` and `code` need.
_OF_FURTHER_HOSTS = (
    "ssh",
    "windows",
    "lookups",
    "variables",
    "vscode",
    "home",
    "resources",
    "services",
    "projects",
    "code",
)
# `hosts` has no resources, since each of them is a setup.
EVERY_FEATURE = [*{**FEATURES, **MACHINE_FEATURES}, "hosts"]


class Wanted(NamedTuple):
    resources: list[Resource]
    skipped: set[str]


def wanted(context: Context) -> Wanted:
    skip = set(context.answers.items("skip"))
    found: dict[str, Resource] = {}
    skipped = set()
    for feature, resources_of in _features(context).items():
        for resource in resources_of(context):
            if (
                feature == "resources"
                and resource.id.split(".")[0] in FEATURES.keys() - {"variables"}
                and "." in resource.id
            ):
                raise Refusal(f"the id '{resource.id}' belongs to labstrap's own features", next_step="Choose another.")
            found[resource.id] = resource
            if feature in skip or resource.id in skip or (context.lab and resource.id.rpartition(".")[0] in skip):
                skipped.add(resource.id)
    if unknown := sorted(each for each in skip if _is_mistyped(each, list(found), context)):
        choices = [*EVERY_FEATURE, *found]
        raise Refusal(*(f"skip: '{each}' is no feature or resource. {did_you_mean(each, choices)}" for each in unknown))
    _refuse_rivals([resource for resource in found.values() if resource.id not in skipped])
    ordered = _in_order(_with_containers(found))
    return Wanted([_if_confirmed(each, context) for each in ordered], skipped)


def _if_confirmed(resource: Resource, context: Context) -> Resource:
    commands = resource.commands()
    return unconfirmed.instead_of(resource, commands) if commands and not context.has_confirmed(commands) else resource


def _features(context: Context) -> dict[str, Callable[[Context], Iterable[Resource]]]:
    if context.laptop.system == "win32":
        return {"ssh": ssh.key, **{name: FEATURES[name] for name in ("windows", "vscode", "resources")}}
    if context.is_further:
        return {name: FEATURES[name] for name in _OF_FURTHER_HOSTS}
    return {**MACHINE_FEATURES} if context.lab else {**FEATURES}


def _is_mistyped(name: str, ids: list[str], context: Context) -> bool:
    """A feature's ids depend on the host, so one that is not there now passes, unless it is nearly one that is."""
    # A lab's profile may skip a resource of its members', which a machine does not have.
    if name in ids or name in EVERY_FEATURE or (context.lab and context.answers.sources["skip"] == "lab"):
        return False
    import difflib

    return name.split(".")[0] not in EVERY_FEATURE or bool(difflib.get_close_matches(name, ids, cutoff=0.93))


def _refuse_rivals(resources: list[Resource]) -> None:
    claimed: dict[tuple[str, str], tuple[str, object]] = {}
    for resource in resources:
        claims = resource.claims()
        if isinstance(resource, File | Directory) and (resource.mode or 0) & 0o022:
            claims[f"{resource.path}#permissions"] = False
        # A whole file leaves no room for somebody else's part of it.
        if resource.owns_whole_file or any("#" in claim and not claim.endswith("#permissions") for claim in claims):
            claims[f"{resource.path}#whole"] = resource.owns_whole_file
        for claim, value in claims.items():
            rival, rival_value = claimed.setdefault((resource.place, claim), (resource.id, value))
            if rival_value != value:
                problem = f"'{resource.id}' and '{rival}' want different things at {resource.path}"
                raise Refusal(problem, next_step="Change the profile, or add one of them to skip.")


def _with_containers(found: dict[str, Resource]) -> dict[str, Resource]:
    """Whatever lies in a wanted folder, link or clone needs it. What uses an unset variable waits for it."""
    containers = {
        (each.place, each.path): each.id for each in found.values() if isinstance(each, Directory | Link | Repository)
    }
    linked, unset = {}, [name for name in found if name.startswith("variables.")]
    for resource in found.values():
        needs, folder = [need for need in resource.needs if need in found], resource.path
        needs += host_variables.lacking(resource, unset)
        while not resource.access and folder != (folder := os.path.dirname(folder)):
            if container := containers.get((resource.place, folder)):
                needs.append(container)
                break
        linked[resource.id] = structs.replace(resource, needs=tuple(dict.fromkeys(needs)))
    return linked


def _in_order(found: dict[str, Resource]) -> list[Resource]:
    ordered: list[Resource] = []
    visited: set[str] = set()

    def visit(resource: Resource) -> None:
        if resource.id not in visited:
            visited.add(resource.id)
            for need in resource.needs:
                visit(found[need])
            ordered.append(resource)

    for resource in sorted(found.values(), key=lambda each: each.place):
        visit(resource)
    return ordered

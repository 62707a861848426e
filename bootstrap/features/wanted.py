"""All features together, in an order in which they can be applied."""

import os
from typing import NamedTuple

from msgspec import structs

from bootstrap.errors import Refusal, did_you_mean
from bootstrap.features import caches, git, home, lab, modules, python, ssh, vscode
from bootstrap.features.context import Context
from bootstrap.resources.base import Resource
from bootstrap.resources.directory import Directory
from bootstrap.resources.link import Link
from bootstrap.resources.repository import Repository

FEATURES = {
    "ssh": ssh.resources,
    "vscode": vscode.resources,
    "home": home.resources,
    "caches": caches.resources,
    "resources": lab.resources,
    "git": git.resources,
    "python": python.resources,
    "modules": modules.resources,
}


class Wanted(NamedTuple):
    resources: list[Resource]
    skipped: set[str]


def wanted(context: Context) -> Wanted:
    skip = set(context.answers.items("skip"))
    found: dict[str, Resource] = {}
    skipped = set()
    for feature, resources_of in FEATURES.items():
        for resource in resources_of(context):
            found[resource.id] = resource
            if feature in skip or resource.id in skip:
                skipped.add(resource.id)
    # A feature's ids depend on the host, so any of its possible ones is accepted.
    if unknown := sorted(each for each in skip if each not in found and each.split(".")[0] not in FEATURES):
        choices = [*FEATURES, *found]
        raise Refusal(*(f"skip: '{each}' is no feature or resource. {did_you_mean(each, choices)}" for each in unknown))
    _refuse_rivals([resource for resource in found.values() if resource.id not in skipped])
    return Wanted(_in_order(_with_containers(found)), skipped)


def _refuse_rivals(resources: list[Resource]) -> None:
    claimed: dict[tuple[str, str], tuple[str, object]] = {}
    for resource in resources:
        for claim, value in resource.claims().items():
            rival, rival_value = claimed.setdefault((resource.place, claim), (resource.id, value))
            if rival_value != value:
                problem = f"'{resource.id}' and '{rival}' want different things at {resource.path}"
                raise Refusal(problem, next_step="Change the profile, or add one of them to skip.")


def _with_containers(found: dict[str, Resource]) -> dict[str, Resource]:
    """Whatever lies in a wanted folder, link or clone needs it."""
    containers = {
        (each.place, each.path): each.id for each in found.values() if isinstance(each, Directory | Link | Repository)
    }
    linked = {}
    for resource in found.values():
        needs, folder = [need for need in resource.needs if need in found], resource.path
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

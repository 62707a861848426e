"""A starter project for Run:AI: an image whose user matches the share, and scripts to build, push and submit."""

import json
import shlex
from collections.abc import Callable, Iterator
from typing import NamedTuple

from bootstrap import locations
from bootstrap.features import kube, registry, runai_pods
from bootstrap.features.client_places import ClientPlace, client_places
from bootstrap.features.context import Context
from bootstrap.formats import templates
from bootstrap.resources.base import Resource, on_host, on_laptop
from bootstrap.resources.containers.prerequisites import Engine, HarborProject
from bootstrap.resources.files.starter import Starter
from bootstrap.resources.notice import Notice
from bootstrap.schedulers.pods import PACKER
from bootstrap.schedulers.request import Request

_FOR_BUILDING = ("Dockerfile", "dockerignore", "entrypoint.sh", "requirements.txt", "build.sh", "push.sh")
_SIZES = {"interactive": Request("dev", cpus=4, gpus=1, interactive=True), "train": Request("train", cpus=4, gpus=1)}


class Example(NamedTuple):
    """The parts of the command that submits one of the starter's jobs."""

    verb: list[str]
    options: list[list[str]]
    separator: list[str]
    preemption: str


def resources(context: Context, example_of: Callable[[Request], Example]) -> Iterator[Resource]:
    if not context.laptop.kube_entries or not runai_pods.image(context):
        return
    client_place, builds = client_places(context)[0], not context.answers.text("image")
    if runai_pods.ids(context) is None:
        yield Notice(
            **on_host("starter.ids", "Your uid and the share's gid, for pods"),
            needs=("home.directory",),
            status="waiting",
            detail=f"the gid of {context.answers.text('group') or 'your group'} is not known, since you are not in it",
            next_step=f"Once you are, or with --set uid=N --set gid=N, run: {context.again}",
        )
        return
    for name, content in _files(context, client_place, builds, example_of).items():
        file = ".dockerignore" if name == "dockerignore" else name
        yield Starter(
            id=f"starter.{name}",
            place=client_place.place,
            reason=f"The starter project's {name}",
            path=context.path(f"{runai_pods.starter_folder(context)}/{file}", client_place.place),
            content=content,
            # Their flags depend on which runai it is.
            needs=(client_place.id("tools.runai"),) if name.removesuffix(".sh") in _SIZES else (),
            mode=0o755 if name.endswith(".sh") else None,
        )
    if builds and client_place.container_tool(context) == "docker":
        yield Engine(
            id="starter.engine",
            place=client_place.place,
            reason="Docker's daemon, for building",
            needs=(client_place.id("tools.containers"),),
        )
    if builds and client_place.place == "laptop":
        yield HarborProject(
            **on_laptop("starter.project", "The registry's project for your images"),
            needs=("registry.login",),
            client=registry.client(context, client_place),
            project=context.answers.text("registry_project"),
            has_pull_secret=bool(kube.pull_secret(context)),
            is_robot=context.answers.text("registry_user").startswith("robot"),
            may_ask=not context.only_looks,
        )


def _files(
    context: Context, client_place: ClientPlace, builds: bool, example_of: Callable[[Request], Example]
) -> dict[str, str]:
    answers, (uid, gid) = context.answers, runai_pods.ids(context) or (0, 0)
    tool, interactive = client_place.container_tool(context), example_of(_SIZES["interactive"])
    values = {
        "name": context.name,
        "user": context.user,
        "uid": str(uid),
        "gid": str(gid),
        "image": runai_pods.image(context),
        "base_image": answers.text("base_image"),
        "registry": registry.host(context),
        "registry_project": answers.text("registry_project"),
        "tool": tool,
        "push": registry.client(context, client_place).command("push"),
        "packages": "\n".join(answers.items("packages")),
        "caches": shlex.join(answers.items("caches")),
        "folder": runai_pods.in_pod(context, context.member_folder),
        "conda": runai_pods.environment_in_pod(context),
        "which_environment": runai_pods.which_environment(context),
        "environment": kube.cluster(context, client_place).environment(),
        "packer": PACKER,
        "preemption": interactive.preemption or "It is not stopped for other jobs.",
        "before_command": " ".join(interactive.separator),
    }
    source = locations.bundled("site-profiles") / "templates" / "runai"
    files = {
        name: templates.render((source / f"{name}.in").read_text(), values)
        for name in (_FOR_BUILDING if builds else ())
    }
    for name, request in _SIZES.items():
        example = example_of(request)
        options = " \\\n  ".join(map(shlex.join, example.options))
        verb = shlex.join(example.verb)
        files[f"{name}.sh"] = templates.render(
            (source / f"{name}.sh.in").read_text(), values | {"submit": verb, "options": options}
        )
    return files | {"pod.json": json.dumps(runai_pods.pod_manifest(context), indent=2) + "\n"}

"""What differs between two jobs."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from bootstrap.errors import Refusal
from bootstrap.formats import sizes, sweeps, text
from bootstrap.jobs.details import Details

Subject = Literal["code", "arguments", "packages", "modules", "machine", "sizes"]
SUBJECTS: tuple[Subject, ...] = ("code", "arguments", "packages", "modules", "machine", "sizes")


class Difference(Struct):
    subject: Subject
    name: str
    # None where a job has no such thing.
    first: str | None
    second: str | None


class Differences(Struct, kw_only=True):
    """Two jobs as `show ID ID --format json` gives them."""

    differences: list[Difference]
    # What could not be compared, since it is masked or one of the jobs has no record of it.
    unknown: list[Subject]
    # The lines of code that differ, where the host keeps the code of both.
    patch: str = ""


class _Saved(Struct):
    show: Details


def saved(path: str) -> Details:
    """Read what `show --format json` has printed."""
    try:
        # Only json can carry a file name that is not UTF-8.
        return msgspec.convert(json.loads(text.decode(Path(path).read_bytes())), _Saved).show
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        next_step = "Make one with: labstrap show ID --format json >job.json"
        raise Refusal(f"{path} does not describe one job: {error}", next_step=next_step) from None


def between(first: Details, second: Details) -> Differences:
    found, unknown = [], []
    for subject in SUBJECTS:
        ours, theirs = _facts(first, subject), _facts(second, subject)
        # What is masked may differ unseen.
        if ours is None or theirs is None or (ours == theirs and any("****" in value for value in ours.values())):
            unknown.append(subject)
            continue
        names = dict.fromkeys([*ours, *theirs])
        found += [Difference(subject, name, ours.get(name), theirs.get(name)) for name in names]
    found = [each for each in found if each.first != each.second]
    has_same_files = first.files == second.files
    if "code" not in unknown and has_same_files and first.tree and second.tree and first.tree != second.tree:
        found.append(Difference("code", "files as they were on the host", first.tree[:12], second.tree[:12]))
    return Differences(differences=found, unknown=unknown)


def _facts(job: Details, subject: Subject) -> Mapping[str, str] | None:
    """Give what is compared, by name. It is None if it is not on record, as for a job that has not started."""
    if not job.command or (subject in ("modules", "machine") and not job.job.node):
        return None
    match subject:
        case "code":
            commit = {"commit": job.job.commit[:12]} if job.job.commit else {}
            return commit | {f"./{path}": found[:12] for path, found in sorted(job.files.items())} or None
        case "arguments":
            values = dict.fromkeys(sweeps.shown(each.task.values) for each in job.tasks)
            facts = {"command": job.command, "folder": job.subfolder, "sweep": "; ".join(values), "script": job.script}
            return _stated(facts) | {f"${name}": value for name, value in job.variables.items()}
        case "packages":
            return job.packages or None
        case "modules":
            return {name: version or "loaded" for name, _, version in (each.partition("/") for each in job.modules)}
        case "machine":
            models = ", ".join(dict.fromkeys(job.gpu_models))
            return _stated({"node": job.job.node, "GPU": models, "driver": job.driver or ""})
        case "sizes":
            asked = job.asked
            return _stated(
                {
                    "--time": sizes.shown_seconds(asked.seconds) if asked.seconds else "",
                    "--nodes": str(asked.nodes or ""),
                    "--cpus": str(asked.cpus or ""),
                    "--mem": sizes.shown_megabytes(asked.megabytes) if asked.megabytes else "",
                    "--gpus": str(asked.gpus or ""),
                    "--option": " ".join(job.options),
                }
            )


def _stated(facts: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in facts.items() if value}

"""The mistakes in what a profile says of jobs and schedulers."""

import re
import shlex
from collections.abc import Iterator

from bootstrap.errors import did_you_mean
from bootstrap.formats import sizes
from bootstrap.profiles import values
from bootstrap.profiles.job_schema import JOB_PLACEHOLDERS, DescribedScheduler, Jobs
from bootstrap.profiles.rules import Mistake, by_rule, condition, of_type, patterns, placeholders, with_groups
from bootstrap.profiles.scheduler_kinds import SCHEDULERS
from bootstrap.profiles.schema import Profile

_LAUNCHER_USES = ["workspace", "size", "gpus", "gpu_model", "image", "ssh", "background", "job", "script"]
_NEEDED = ("directive", "header", "submit", "id", "list", "row", "running", "cancel")


def schedulers(profile: Profile, known: list[str]) -> Iterator[Mistake]:
    question, launcher = profile.questions["scheduler"], profile.pods.launcher
    every = [*SCHEDULERS, *profile.schedulers]
    named = [
        *(("questions.scheduler.choices", choice) for choice in question.choices),
        ("questions.scheduler.default", question.default),
        ("answers.scheduler", str(profile.answers.get("scheduler", ""))),
    ]
    for key, name in named:
        if name and name not in (*every, "none"):
            only = f"only {', '.join(every)} and none. Describe another under `schedulers`"
            yield key, f"labstrap knows no scheduler '{name}', {only}"
    for name, described in profile.schedulers.items():
        if name in (*SCHEDULERS, "none") or not values.NAME.fullmatch(name):
            yield f"schedulers.{name}", f"'{name}' is taken, or is no name of lower-case letters, digits, - and _"
        yield from _described(f"schedulers.{name}", described, known)
    if not launcher.options and any(SCHEDULERS[name].has_workspaces for _, name in named if name in SCHEDULERS):
        yield "pods.launcher.options", "a launcher needs its options. For DSMLP's, add `extends: dsmlp`"
    yield from _kubernetes(profile, known)
    yield from placeholders("pods.launcher.prepare", launcher.prepare, known)
    yield from by_rule("pods.launcher.time_variable", launcher.time_variable, of_type("name"))
    for use, option in launcher.options.items():
        key = f"pods.launcher.options.{use}"
        yield from placeholders(key, option, [*known, "workspace", "pod", "cpus", "gigabytes", "gpus", "gpu_model"])
        if use not in _LAUNCHER_USES:
            yield key, f"a launcher has no option for '{use}'. {did_you_mean(use, _LAUNCHER_USES)}"


def _kubernetes(profile: Profile, known: list[str]) -> Iterator[Mistake]:
    rules = profile.kubernetes
    for section in ("labels", "node_selector", "volumes"):
        for name, value in getattr(rules, section).items():
            yield from placeholders(f"kubernetes.{section}.{name}", f"{name} {value}", known)
    yield from placeholders("kubernetes.pod_spec", str(rules.pod_spec), known)
    for claim, folder in rules.volumes.items():
        if not folder.startswith(("/", "{{")):
            yield (
                f"kubernetes.volumes.{claim}",
                f"'{folder}' must be the folder at which pods see {claim}, such as /data",
            )
    for key in rules.pod_spec.keys() & {"containers", "restartPolicy"}:
        yield f"kubernetes.pod_spec.{key}", f"labstrap sets a pod's {key} itself"


def _described(key: str, rules: DescribedScheduler, known: list[str]) -> Iterator[Mistake]:
    if lacking := [name for name in _NEEDED if not getattr(rules, name)]:
        yield key, f"a scheduler needs {', '.join(lacking)}"
        return
    for name in ("header", "shell"):
        for line in getattr(rules, name):
            yield from placeholders(f"{key}.{name}", line, [*known, *JOB_PLACEHOLDERS])
            yield from by_rule(f"{key}.{name}", line, _one_line)
    if not re.search(r"\{\{\s*output\b", " ".join(rules.header)):
        yield f"{key}.header", "one option must send the job's output to {{ output }}"
    for name in ("submit", "list"):
        yield from placeholders(f"{key}.{name}", getattr(rules, name), known)
    yield from placeholders(f"{key}.cancel", rules.cancel, [*known, "id"])
    yield from placeholders(f"{key}.cancel_task", rules.cancel_task, [*known, "id", "task"])
    yield from with_groups(f"{key}.row", rules.row, "id", "state")
    for name in ("id", "running", "ended", "stuck"):
        yield from patterns(f"{key}.{name}", [getattr(rules, name)])
    if not re.fullmatch(r"(?a)\w*", rules.task_variable):
        yield f"{key}.task_variable", "give the variable's name, with no $"


def jobs(key: str, rules: Jobs, known: list[str]) -> Iterator[Mistake]:
    for name, limits in rules.limits.items():
        yield from condition(f"{key}.limits.{name}.when", limits.when, known)
        for field, rule in (("longest", sizes.minutes), ("shortest", sizes.minutes), ("memory", sizes.megabytes)):
            yield from by_rule(f"{key}.limits.{name}.{field}", getattr(limits, field), rule)
    yield from by_rule(f"{key}.debug.partition", rules.debug.partition, of_type("name"))
    yield from by_rule(f"{key}.debug.longest", rules.debug.longest, sizes.minutes)
    for line in rules.debug.shell:
        yield from placeholders(f"{key}.debug.shell", line, ["gpus", "charged_to"])
    yield from by_rule(f"{key}.in_job.time", rules.in_job.time or " ", sizes.minutes)
    yield from by_rule(f"{key}.in_job.memory", rules.in_job.memory, sizes.megabytes)
    if rules.in_job.cpus < 1:
        yield f"{key}.in_job.cpus", "a job needs at least one CPU"
    for name in ("options", "cpu_options", "gpu_options"):
        for option in getattr(rules, name):
            yield from placeholders(f"{key}.{name}", option, known)
            yield from by_rule(f"{key}.{name}", option, _one_line)
            if not option.startswith("-"):
                yield f"{key}.{name}", f"'{option}' is no option; write each with its dashes, as --qos=long"
    yield from placeholders(f"{key}.wrap", rules.wrap, known)
    yield from by_rule(f"{key}.wrap", rules.wrap, _one_line)


def _one_line(text: str) -> None:
    if values.CONTROL_CHARACTER.search(text.strip()):
        raise ValueError("it must be one line; in YAML, begin a long one with >-")
    try:
        shlex.split(text)
    except ValueError:
        raise ValueError(f"'{text}' has a quote that is not closed") from None

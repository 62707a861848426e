"""What a first login finds out, so that a newcomer is offered choices instead of being asked."""

import re
import shlex
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from bootstrap import locations
from bootstrap.facts import HostFacts
from bootstrap.profiles.answers import Layer
from bootstrap.profiles.question import Topic
from bootstrap.profiles.scheduler_kinds import SCHEDULERS
from bootstrap.profiles.schema import Profile
from bootstrap.transport.shell_library import Library

_LIBRARY = Library(__file__, "survey.sh")
_USUAL_ROOTS = ("/mnt", "/data", "/labs", "/nfs", "/project", "/projects", "/scratch", "/share", "/shared", "/work")
_MOST_ROOTS, _MOST_SHARES = 24, 8
_FOR_PEOPLE = re.compile(r"/(homes?|users|people|members)$")


class Share(NamedTuple):
    path: str
    # Empty unless it is one of the member's further groups.
    group: str
    has_own_folder: bool

    @property
    def is_likely(self) -> bool:
        return bool(self.group and _FOR_PEOPLE.search(self.path))


@dataclass
class Survey:
    scheduler: str = "none"
    found: dict[Topic, list[str]] = field(default_factory=dict)
    shares: list[Share] = field(default_factory=list)
    # Where GPU jobs must go, since the default partition has none.
    gpu_partition: str = ""

    def certain(self) -> Layer:
        """The answers that need no question."""
        found = {"scheduler": self.scheduler, "gpu_partition": self.gpu_partition}
        return {key: value for key, value in found.items() if value}


def script(profile: Profile, facts: HostFacts, everything: bool) -> str:
    """Write the survey for a login shell. Without `everything` it looks only for a scheduler."""
    lines = [_LIBRARY.script("survey_partitions")]
    for name, kind in SCHEDULERS.items():
        if kind.detect:
            lines.append(f"{kind.detect} >/dev/null 2>&1 && echo scheduler={name}")
    for name, described in profile.schedulers.items():
        if described.detect:
            lines.append(f"timeout 10 bash -c {shlex.quote(described.detect)} >/dev/null 2>&1 && echo scheduler={name}")
    if everything:
        mounts = (each for each in facts.network_mounts if not locations.lies_in(each, facts.home))
        roots = list(dict.fromkeys([*_USUAL_ROOTS, *mounts]))[:_MOST_ROOTS]
        lines += ["survey_modules" if facts.has_modules else ":", shlex.join(["survey_shares", *roots])]
        lines += [f"survey_workspaces {profile.pods.workspaces}"] if profile.pods.workspaces else []
    return "\n".join(lines)


def parse(text: str, facts: HostFacts) -> Survey:
    said: dict[str, list[str]] = defaultdict(list)
    for key, value in re.findall(r"(?m)^(\w+)=(.+)$", text):
        said[key].append(value)
    rows = [row.split("|", 2) for row in said["partition"] if row.count("|") > 1]
    usable = [(name, gres) for name, state, gres in rows if state == "up"]
    with_gpus = [name for name, gres in usable if re.search(r"(^|,)gpu\b", gres)]
    is_default = any(name.endswith("*") for name in with_gpus)
    fitting = sorted((name.rstrip("*") for name in with_gpus), key=lambda name: (name != "gpu", "gpu" not in name))
    groups = [name for name in facts.account_groups.values() if name != facts.user]
    every = (Share(path, group if group in groups else "", kind == "own") for kind, group, path in _rows(said["share"]))
    shares = sorted(set(every), key=lambda each: (not each.is_likely, not each.has_own_folder, each.path))[
        :_MOST_SHARES
    ]
    found: dict[Topic, list[str]] = {
        "accounts": said["account"],
        "partitions": [name.rstrip("*") for name, _ in usable],
        "gpu_partitions": fitting,
        "gpu_models": [
            model for _, gres in usable for model in re.findall(r"(?:^|,)gpu:([A-Za-z][\w.-]*|\d+\w[\w.-]*):", gres)
        ],
        "modules": [
            name for each in said["module"] if re.fullmatch(r"\w[\w.+/-]*\w", name := each.partition("(")[0].strip())
        ],
        "groups": groups,
        "shares": [each.path for each in shares],
        "labs": [each.path.split("/")[2] for each in shares if each.path.count("/") > 1],
        "workspaces": said["workspace"],
    }
    unique = {topic: list(dict.fromkeys(values)) for topic, values in found.items()}
    return Survey(next(iter(said["scheduler"]), "none"), unique, shares, "" if is_default else "".join(fitting[:1]))


def _rows(lines: list[str]) -> list[list[str]]:
    return [line.split("|", 2) for line in lines if line.count("|") > 1 and line.isprintable()]

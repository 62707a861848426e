"""What a job was asked to do, as the file `recipe` in its record keeps it for `show` and `rerun`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import msgspec
from msgspec import Struct

from bootstrap import schedulers
from bootstrap.features.context import Context
from bootstrap.formats.sweeps import Sweep
from bootstrap.schedulers.request import Request, Size

# By the subject that a flag decides, its fields in a request. Records keep these names.
_FIELDS = {
    "name": ("name",),
    "time": ("minutes", "has_time_limit"),
    "cpus": ("cpus",),
    "memory": ("megabytes",),
    "gpus": ("gpus", "gpu_fraction", "gpu_model"),
    "nodes": ("nodes",),
    "tasks": ("tasks_per_node", "has_task_per_gpu"),
    "partition": ("partition",),
    "array": ("array",),
}
_FURTHER_FIELDS = ("given", "options", "workspace", "repeat")


class Work(NamedTuple):
    """What a job of `run` does, beside the script that its request may have."""

    # The command or, with a script, its arguments.
    words: Sequence[str]
    variables: Mapping[str, str] = {}
    # Where in the project it starts, and where its script lies in the project if it does.
    subfolder: str = ""
    script_file: str = ""
    sweep: Sweep = {}
    # The id of the job that it runs again.
    rerun_of: str = ""


class Recipe(Struct, kw_only=True):
    words: list[str]
    variables: dict[str, str]
    subfolder: str
    script_file: str
    rerun_of: str
    request: dict[str, object]
    # What the request came to, with the script's own lines and the site's defaults.
    nodes: int
    cpus: int
    megabytes: int
    gpus: int

    @classmethod
    def of(cls, work: Work, request: Request, size: Size) -> Self:
        names = [*(name for fields in _FIELDS.values() for name in fields), *_FURTHER_FIELDS]
        return cls(
            words=list(work.words),
            variables=dict(work.variables),
            subfolder=work.subfolder,
            script_file=work.script_file,
            rerun_of=work.rerun_of,
            request={name: getattr(request, name) for name in names} | {"array": size.array},
            nodes=size.nodes,
            cpus=size.cpus,
            megabytes=size.megabytes,
            gpus=size.gpus,
        )

    @classmethod
    def read(cls, text: str) -> Self | None:
        """A job of an earlier version has none, and a full disk may have cut one short."""
        try:
            return msgspec.convert(json.loads(text), cls)
        except (ValueError, msgspec.ValidationError):
            return None

    @property
    def text(self) -> str:
        # Only json can carry a word that is not UTF-8.
        return json.dumps(msgspec.structs.asdict(self), default=sorted) + "\n"

    def as_request(self, script: str) -> Request:
        program = "" if script else self.words[0]
        return msgspec.convert(self.request | {"script": script, "program": program}, Request)


def with_flags(context: Context, request: Request, flags: Request) -> Request:
    """Change a request in what the flags of another decide. They also replace an --option on their subject."""
    changed = {name: getattr(flags, name) for subject in flags.given for name in _FIELDS[subject]}
    request = replace(request, **changed)
    kept = schedulers.of(context, replace(request, given=flags.given)).undecided_options()
    return replace(request, given=request.given | flags.given, options=(*kept, *flags.options))

"""A shell reads only the first of some start-up files, so a new one must go on to the member's own."""

import os
from collections.abc import Iterator

from msgspec import structs

from bootstrap.resources.base import Resource
from bootstrap.resources.files.block import Block
from bootstrap.resources.files.file import File
from bootstrap.resources.files.line import Line
from bootstrap.resources.files.read_on import ReadOn

_HIDES = {".bash_profile": (".bash_login", ".profile"), ".bash_login": (".profile",), ".tcshrc": (".cshrc",)}
# The variable ends the round trip where the hidden file reads this one.
_IN_BASH = """if [ -z "${{{flag}-}}" ]; then
  {flag}=yes
  {reading}; fi
  unset {flag}
fi"""
_IN_CSH = "if (-r ~/{0}) source ~/{0}"


def with_reading_on(resource: Resource, home: str) -> Iterator[Resource]:
    """Give a resource, and before it what keeps its file from hiding another."""
    folder, name = os.path.split(resource.path)
    if folder != home or name not in _HIDES or not isinstance(resource, Block | Line | File):
        yield resource
    elif isinstance(resource, File):
        is_said = any(each in resource.content for each in _HIDES[name])
        yield resource if is_said else structs.replace(resource, content=f"{_reading(name)}\n{resource.content}")
    else:
        reading_on = ReadOn(
            id=f"startup:~/{name}" + ("@laptop" if resource.place == "laptop" else ""),
            place=resource.place,
            reason=f"Your shell goes on reading ~/{_HIDES[name][-1]}, which a new ~/{name} would hide",
            path=resource.path,
            # It names no setup, so that several share it and the hidden file is read once.
            label="read on",
            content=_reading(name),
            at="top",
            hidden=_HIDES[name],
        )
        yield reading_on
        yield structs.replace(resource, needs=(*resource.needs, reading_on.id))


def _reading(name: str) -> str:
    if name == ".tcshrc":
        return _IN_CSH.format(*_HIDES[name])
    reading = "; el".join(f"if [ -r ~/{each} ]; then . ~/{each}" for each in _HIDES[name])
    return _IN_BASH.format(flag=f"labstrap_in_{name[1:]}", reading=reading)

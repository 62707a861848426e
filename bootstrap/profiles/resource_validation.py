"""The mistakes in a profile's list of resources."""

import re
from collections.abc import Iterator

from bootstrap.formats import templates
from bootstrap.profiles import values
from bootstrap.profiles.resource_schema import RESOURCE_KINDS, LabResource
from bootstrap.profiles.rules import Mistake, by_rule, condition, patterns, placeholders

_KEYS = {
    "directory": ("mode", "group"),
    "file": ("content", "mode", "group"),
    "link": ("to",),
    "block": ("content", "at", "comment"),
    "line": ("match", "content", "at"),
    "run": ("creates", "check", "in", "undo", "in_job"),
}
_TEMPLATED = (*RESOURCE_KINDS, "content", "match", "to", "group", "mode", "creates", "check", "folder", "undo")


def mistakes(prefix: str, resources: list[LabResource], known: list[str], origins: dict[str, str]) -> Iterator[Mistake]:
    first_seen: dict[tuple[str, ...], str] = {}
    for index, resource in enumerate(resources):
        key = f"{prefix}.{index}"
        found = list(_resource(key, resource, known, origins))
        yield from found
        if not found:
            name = resource.id or f"{resource.kind}:{resource.subject}"
            file, _, line = origins[key].rpartition(":")
            identity = (file, name, resource.when, "" if resource.id else resource.place)
            if identity in first_seen:
                yield key, f"'{name}' is already on line {first_seen[identity]}; give each its own id"
            first_seen[identity] = line


def _resource(key: str, resource: LabResource, known: list[str], origins: dict[str, str]) -> Iterator[Mistake]:
    kinds = [kind for kind in RESOURCE_KINDS if getattr(resource, kind)]
    if len(kinds) != 1:
        yield key, f"a resource needs exactly one of {', '.join(RESOURCE_KINDS)}, with its path or command"
        return
    kind = kinds[0]
    for name in sorted({name for names in _KEYS.values() for name in names} - set(_KEYS[kind])):
        if f"{key}.{name}" in origins:
            yield f"{key}.{name}", f"a {kind} takes no '{name}', only {', '.join(_KEYS[kind])}"
    yield from _of_its_kind(key, resource)
    if "\0" in f"{resource.content}{resource.run}{resource.check}{resource.undo}":
        yield f"{key}.content", "content must be text, with no NUL character"
    paths = ("creates", "folder") if kind == "run" else (kind,)
    for name in (*paths, "id", "to", "comment"):
        if values.CONTROL_CHARACTER.search(getattr(resource, name).strip()):
            yield f"{key}.{name}", f"{name} holds a line break or another control character"
    for name, rule in (dict.fromkeys(paths, values.remote_path) | {"mode": values.mode, "group": values.group}).items():
        written, shown = getattr(resource, name).strip(), name.replace("folder", "in")
        if not (resource.template and templates.keys_used(written)):
            yield from ((where, f"{shown}: {cause}") for where, cause in by_rule(f"{key}.{shown}", written, rule))
        if resource.place == "laptop" and written.startswith("$"):
            yield f"{key}.{shown}", "only a path on the host can begin with a variable"
    yield from condition(f"{key}.when", resource.when, known)
    for name in _TEMPLATED if resource.template else ():
        yield from placeholders(f"{key}.{name}", getattr(resource, name) or "", known)


def _of_its_kind(key: str, resource: LabResource) -> Iterator[Mistake]:
    kind, content = resource.kind, resource.content
    # A machine's resource may have its content in another file, or be wanted gone.
    if getattr(resource, "src", "") or getattr(resource, "state", "") == "absent":
        return
    if kind == "link" and not resource.to:
        yield key, "a link needs 'to'"
    if (kind == "file" and content is None) or (kind in ("block", "line") and not content):
        yield key, f"a {kind} needs 'content'"
    if kind == "block" and re.search(r"(>>>|<<<) labstrap ", content or ""):
        yield f"{key}.content", "a block's content must not hold labstrap's markers"
    if kind == "line":
        yield from patterns(f"{key}.match", [resource.match])
        if not resource.match:
            yield key, "a line needs 'match', a regular expression that finds the setting's present line"
        if re.search(r"[\r\n]", (content or "").rstrip("\r\n")):
            yield f"{key}.content", "a line's content is one line; for several, use a block"
    if kind == "run" and not (resource.creates.strip() or resource.check.strip()):
        yield key, "a run needs 'creates' or 'check', so that labstrap can tell whether it is done"
    if kind == "run" and resource.in_job and resource.place == "laptop":
        yield f"{key}.in_job", "a job runs on the host, so in_job cannot go with place: laptop"

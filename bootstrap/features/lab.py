"""The `resources` that a profile lists."""

import re
from collections.abc import Callable, Iterator

from msgspec import structs

from bootstrap import locations
from bootstrap.errors import Refusal
from bootstrap.features import git, hidden_startup, home, lookups, modules, python
from bootstrap.features.context import Context
from bootstrap.formats import templates
from bootstrap.profiles import values
from bootstrap.profiles.resource_schema import LabResource
from bootstrap.resources.base import Heading, Resource
from bootstrap.resources.command import PATH
from bootstrap.resources.files.block import Block
from bootstrap.resources.files.directory import Directory
from bootstrap.resources.files.file import File
from bootstrap.resources.files.line import Line
from bootstrap.resources.files.link import Link
from bootstrap.resources.lab_command import LabCommand
from bootstrap.resources.notice import Notice
from bootstrap.transport.host_lock import STATE_FOLDER
from bootstrap.writer import digest


class _NotKnownYet(Exception):
    """It holds the key of the lookup that is awaited."""


def resources(context: Context) -> Iterator[Resource]:
    placeholders = context.placeholders()
    found: dict[str, Resource] = {}
    problems = []
    for index, written in enumerate(context.profile.resources):
        is_done_there = context.has_parents_home and written.subject.strip().startswith("~/")
        if is_done_there or not context.answers.holds(written.when):
            continue
        try:
            resource = _Builder(context, written, placeholders).build(found)
        except _NotKnownYet as error:
            resource = _awaiting(context, written, str(error))
        except ValueError as error:
            problems.append(f"{context.answers.pinned.origins.get(f'resources.{index}', 'the profile')}: {error}")
            continue
        earlier = [each for each in found.values() if each.place == resource.place and each.id != resource.id]
        found[resource.id] = structs.replace(
            resource, needs=(*resource.needs, *_goes_after(context, resource, earlier))
        )
    if problems:
        raise Refusal(*problems, next_step="Give the answer with --set KEY=VALUE, or correct the profile.")
    for resource in found.values():
        yield from hidden_startup.with_reading_on(resource, context.path("~", resource.place))


def _goes_after(context: Context, resource: Resource, earlier: list[Resource]) -> list[str]:
    """A command keeps its place in the list, as on a wiki's page. Only a folder that it rests on may go before it."""
    if isinstance(resource, LabCommand):
        return [each.id for each in earlier]
    commands = [each for each in earlier if isinstance(each, LabCommand)]
    if commands and isinstance(resource, Directory | Link):
        grounds = [context.member_folder, python.env_path(context), git.clone_path(context)]
        grounds += [context.path(path) for key in ("software", "containers") if (path := context.answers.text(key))]
        if any(locations.lies_in(path, resource.path) for path in (*grounds, *(each.path for each in earlier))):
            return []
    return [each.id for each in commands]


def _awaiting(context: Context, written: LabResource, key: str) -> Notice:
    advice = context.profile.lookups[key].otherwise
    why = "was not found on the host" if context.host.known else "the login will find"
    if not lookups.may_look_up(context, key):
        why = "a command will find once you have confirmed it"
    return Notice(
        id=written.id.strip() or f"{written.kind}:{written.subject}",
        place=written.place,
        reason=written.reason or f"From the profile {context.profile.name}",
        status="waiting",
        detail=f"it needs your {key}, which {why}",
        next_step=f"{advice} You can name it: {context.again} --set {key}=NAME".strip(),
    )


class _Builder:
    def __init__(self, context: Context, written: LabResource, placeholders: dict[str, str]) -> None:
        self.context = context
        self.written = written
        self.placeholders = placeholders

    def build(self, earlier: dict[str, Resource]) -> Resource:
        written, context, place = self.written, self.context, self.written.place
        as_written = self._path(written.creates if written.run else getattr(written, written.kind))
        subject = f"{as_written} {written.match}".strip() or written.subject
        name = written.id.strip() or f"{written.kind}:{subject}"
        if not written.id and name in earlier and earlier[name].place != place:
            name += f"@{place}"
        heading = Heading(id=name, place=place, reason=written.reason or f"From the profile {context.profile.name}")
        path = as_written and context.path(as_written, place)
        if written.run:
            return self._command(heading, path)
        mode = int(values.mode(self._filled(written.mode)), 8) if written.mode.strip() else None
        group = values.group(self._filled(written.group).strip()) if written.group.strip() else None
        if context.laptop.system == "win32" and place == "laptop":
            mode = group = None
        content = self._filled(written.content or "", may_be_empty=True)
        if written.directory:
            return Directory(**heading, path=path, mode=mode, group=group)
        if written.file:
            return File(**heading, path=path, content=content, mode=mode, group=group)
        if written.link:
            return Link(**heading, path=path, to=context.path(self._filled(written.to.strip()), place))
        if written.line:
            match = self._filled(written.match, escape=re.escape)
            return Line(**heading, path=path, match=match, content=content.rstrip("\r\n"), at=written.at)
        label, comment = f"{context.name} {written.id.strip() or 'block'}", written.comment.strip() or "#"
        return Block(**heading, path=path, label=label, content=content, at=written.at, comment=comment)

    def _command(self, heading: Heading, path: str) -> Resource:
        written, context, place = self.written, self.context, self.written.place
        if context.laptop.system == "win32":
            return Notice(**heading, status="waiting", detail="a command needs WSL", next_step=locations.GET_WSL)
        check, is_remote = self._filled(written.check).strip(), place == "remote"
        before = [home.FOLDER, git.CLONE, python.ENVIRONMENT] if is_remote else []
        before += [f"tools.{name}{'.remote' if is_remote else ''}" for name in context.profile.programs]
        before += [f"software.tool.{name}" for name in context.profile.software if is_remote]
        before += [f"containers.image.{name}" for name in context.profile.images if is_remote]
        lines = modules.spelled_out(context) if is_remote else [PATH]
        return LabCommand(
            **heading,
            path=path,
            needs=tuple(before),
            text=self._filled(written.run).strip(),
            check=check,
            undo_text=self._filled(written.undo).strip(),
            folder=context.path(self._path(written.folder) or "~", place),
            in_job=written.in_job,
            preparation="\n".join(f"{line} || exit" if line.startswith("module") else line for line in lines),
            mark=context.path(f"~/{STATE_FOLDER}/unfinished/{digest(f'{path} {check}'.encode())[:16]}", place),
        )

    def _path(self, text: str) -> str:
        return values.remote_path(self._filled(text.strip())) if text.strip() else ""

    def _filled(self, text: str, may_be_empty: bool = False, escape: Callable[[str], str] = str) -> str:
        if not self.written.template:
            return text
        for key in (key for key in templates.keys_used(text) if not self.placeholders.get(key)):
            if key in self.context.answers.questions and (lookup := self.context.answers.awaited(key)):
                if self.context.profile.lookups[lookup].otherwise or not (may_be_empty and self.context.host.known):
                    raise _NotKnownYet(lookup)
            elif not may_be_empty:
                raise ValueError(f"{{{{ {key} }}}} is used here, and '{key}' has no answer")
        return templates.render(text, {key: escape(value) for key, value in self.placeholders.items()})

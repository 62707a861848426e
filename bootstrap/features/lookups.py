"""The commands by which a lab's profile finds answers on the host. None runs before the member has confirmed it."""

from collections.abc import Iterator

from bootstrap.features.context import Context
from bootstrap.profiles.schema import Lookup
from bootstrap.resources.base import Resource, on_host
from bootstrap.resources.lookup_command import LookupCommand


def resources(context: Context) -> Iterator[Resource]:
    commands = [_of_lookup(context, key) for key in open_lookups(context)]
    commands += [_of_detection(context, name) for name in context.profile.schedulers if is_scheduler_open(context)]
    yield from filter(None, commands)


def open_lookups(context: Context) -> dict[str, Lookup]:
    """Give the lookups whose answers nobody has given or found."""
    answers = context.answers
    is_open = (key for key in context.profile.lookups if not answers.text(key) and answers.sources[key] == "default")
    return {key: context.profile.lookups[key] for key in is_open}


def is_scheduler_open(context: Context) -> bool:
    """Tell whether the host's scheduler is yet to be found out."""
    answers = context.answers
    return context.is_new and answers.sources["scheduler"] == "default" and not answers.holds("scheduler")


def may_look_up(context: Context, key: str) -> bool:
    return _is_allowed(context, _of_lookup(context, key))


def may_detect(context: Context) -> bool:
    """Tell whether every scheduler of the profile may be looked for. With only some, the verdict could be wrong."""
    return all(_is_allowed(context, _of_detection(context, name)) for name in context.profile.schedulers)


def _is_allowed(context: Context, command: LookupCommand | None) -> bool:
    return command is None or context.has_confirmed(command.commands())


def _of_lookup(context: Context, key: str) -> LookupCommand | None:
    text = context.profile.lookups[key].command.strip()
    if not (text and _is_the_labs(context, f"lookups.{key}.command")):
        return None
    return LookupCommand(**on_host(f"lookups.{key}", f"A command that finds your {key}"), text=text)


def _of_detection(context: Context, name: str) -> LookupCommand | None:
    text = context.profile.schedulers[name].detect.strip()
    if not (text and _is_the_labs(context, f"schedulers.{name}.detect")):
        return None
    reason = f"A command that tells whether the host has {name}"
    return LookupCommand(**on_host(f"lookups.scheduler.{name}", reason), text=text)


def _is_the_labs(context: Context, key: str) -> bool:
    """Tell whether the lab's files set the key, for all clusters or for the setup's."""
    written = context.answers.pinned.written()
    return key in written or f"clusters.{context.answers.text('cluster')}.{key}" in written

"""Quotas, the scratch purge, and files under the wrong group."""

from collections.abc import Iterator

from bootstrap.features import home
from bootstrap.features.context import Context
from bootstrap.resources.base import Resource, on_host
from bootstrap.resources.storage.group_audit import GroupAudit
from bootstrap.resources.storage.purge import PurgeWatch
from bootstrap.resources.storage.quota import Meter, Quota
from bootstrap.resources.storage.space import Space


def meters(context: Context) -> dict[str, Meter]:
    found = {}
    for name, quota in context.profile.storage.quotas.items():
        path = context.answers.filled(quota.path)
        is_there = not quota.if_installed or quota.tool in context.host.tools
        if quota.command and context.answers.holds(quota.when):
            command = context.filled(quota.command.strip())
            found[name] = Meter(command.split()[0], path and context.path(path), command, quota.pattern, quota.unit)
        elif context.answers.holds(quota.when) and is_there and (path or not quota.path):
            default = context.work_folder if quota.tool in ("df", "lfs") else ""
            found[name] = Meter(quota.tool, context.path(path) if path else default)
    return found


def space(context: Context, megabytes: int, files: int, forbidden: tuple[str, ...] = ()) -> Space:
    return Space(
        size=megabytes * 1_000_000,
        files=files,
        meters=tuple(meters(context).values()),
        group=context.answers.text("group"),
        purged=tuple(map(context.path, context.profile.storage.purged)),
        forbidden=forbidden,
    )


def resources(context: Context) -> Iterator[Resource]:
    storage, group = context.profile.storage, context.answers.text("group")
    for name, meter in meters(context).items():
        needs = (home.FOLDER,) if meter.path == context.member_folder != "" else ()
        yield Quota(**on_host(f"storage.{name}", f"Your room, by {meter.tool}"), needs=needs, meter=meter)
    if storage.purge.days > 0:
        yield PurgeWatch(
            **on_host("storage.purge", "Files that the scratch purge will delete"),
            days=storage.purge.days,
            by=tuple(storage.purge.by),
            list_file=context.answers.filled(storage.purge.list_file),
        )
    if storage.charged_by_group and group and context.member_folder:
        reason = "Project space is charged by each file's group"
        yield GroupAudit(
            **on_host("storage.group", reason), path=context.member_folder, needs=(home.FOLDER,), group=group
        )

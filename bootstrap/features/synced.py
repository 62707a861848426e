"""The folder of a project that `sync` has sent."""

from bootstrap.features import project
from bootstrap.features.context import Context
from bootstrap.resources.base import on_host
from bootstrap.resources.files.synced_folder import SyncedFolder


def folder(context: Context) -> SyncedFolder:
    return SyncedFolder(
        **on_host(context.id(project.FOLDER), f"Your project {context.project}"),
        path=project.own_folder(context),
        side=context.host.newest_of(context.project).folder,
        on_laptop=context.synced[context.project].folder,
    )

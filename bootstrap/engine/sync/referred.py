"""Sending the folders and archives that an env_file on the laptop names. The installer writes the texts itself."""

import os
import posixpath
import shlex

from bootstrap.engine import job_host
from bootstrap.engine.session import Session
from bootstrap.engine.sync import consent, listing
from bootstrap.engine.sync.listing import Listing
from bootstrap.engine.sync.transfer import Transfer, unusable
from bootstrap.errors import Refusal, Stopped
from bootstrap.formats.projects import names
from bootstrap.resources.base import Finding
from bootstrap.resources.python.project_source import Source
from bootstrap.transport.host import Host


def send(session: Session, host: Host, source: Source) -> Finding | None:
    """Returns what to report if it fails."""
    assert source.project
    written = [each for each in (*source.project.local, source.project.lock) if each]
    named = [posixpath.normpath(f"{source.on_laptop}/{each}") for each in written]
    top = posixpath.commonpath([source.on_laptop, *named])
    target = posixpath.normpath(f"{source.folder}/{posixpath.relpath(top, source.on_laptop)}")
    texts = session.laptop.project.texts if session.laptop.project else {}
    apart = {posixpath.normpath(f"{source.on_laptop}/{name}") for name in texts if not names.is_lock(name)}
    try:
        files = _files(named, source.project.file)
        found = Listing({posixpath.relpath(path, top): files[path] for path in files.keys() - apart})
        with job_host.on(session, host) as opened:
            _transfer(Transfer(opened, top, target, found), target)
    except Refusal as refusal:
        return Finding("waiting", "\n".join(refusal.problems), refusal.next_step)
    return None


def _files(paths: list[str], named_by: str) -> dict[str, os.stat_result]:
    files: dict[str, os.stat_result] = {}
    for path in paths:
        if os.path.isdir(path):
            consent.require_sendable(path)
            files |= {f"{path}/{name}": each for name, each in listing.of_folder(path).files.items()}
        elif os.path.exists(path):
            files[path] = os.lstat(path)
        else:
            raise Refusal(f"{named_by} refers to {path}, which is not there", next_step="Correct that.")
    return files


def _transfer(transfer: Transfer, target: str) -> None:
    def run(script: str) -> str:
        reply = transfer.host.shell.run(script, 1800)
        if reply.status:
            raise unusable(transfer.host, f"{target} cannot be written", reply.err)
        return reply.text

    transfer.read_files()
    plan = transfer.plan(target)
    if not transfer.memory.token:
        # The member's own folder is not made, since that would fill a bare mount point.
        within, folder = shlex.quote(transfer.host.session.context().work_folder), shlex.quote(target)
        run(f'use_folder {folder} ""; cd {within} && mkdir -p "$folder" && chmod go-rwx "$folder" && rm -f "$record"')
    uploading, restless = transfer.upload(plan, target, target)
    commit = transfer.commit_script(plan, target, "")
    transfer.conclude(plan, run(f"{uploading} || exit\n{commit}") if commit else "")
    if restless:
        raise Stopped(f"{restless[0]} changed while it was sent", next_step="Run the command again.")

"""Sending a project's code into the one folder where it changes nothing under a live job."""

import posixpath
import re
import shlex
from dataclasses import dataclass, field

from msgspec import structs

from bootstrap.engine import live_jobs
from bootstrap.engine.sync.laptop_git import Repository
from bootstrap.engine.sync.listing import folders_above
from bootstrap.engine.sync.sync_plan import Plan
from bootstrap.engine.sync.transfer import Transfer
from bootstrap.errors import Stopped
from bootstrap.projects import migration
from bootstrap.projects.folders import Overtaken, ProjectFolders
from bootstrap.transport import copying

_TRIES = 4


@dataclass
class Sent:
    plan: Plan
    # The name of the folder that has the code now: the project's own, or a side folder's.
    folder: str
    version: str
    # Whether that folder is new, and began as a copy of the one with the newest code.
    is_copy: bool = False
    # Why that is a side folder, as in "job 7 still uses"; and the folders that are links there, if it is a new one.
    reason: str = ""
    linked: list[str] = field(default_factory=list)
    # What a job may miss, and has not been named before.
    missed: list[str] = field(default_factory=list)


class Sender:
    def __init__(self, folders: ProjectFolders, transfer: Transfer, repository: Repository | None) -> None:
        self._folders, self._transfer, self._repository = folders, transfer, repository
        self._name = folders.name
        # New folders of data, which are made although their placeholders are not sent yet.
        self._data_folders: set[str] = set()

    def foresee(self, in_place: bool) -> Sent:
        """What `send` would do. It writes nothing."""
        self._transfer.read_files()
        self._folders.look()
        current = self._name if in_place else next(iter(self._holders()), self._folders.newest)
        return self._decide(current, self._transfer.plan(self._folders.path(current)), in_place)

    def send(self, in_place: bool) -> Sent:
        """With `in_place` the project's own folder gets the code, whatever runs there."""
        self._transfer.read_files()
        earlier, restless = Plan(), list[str]()
        for tries_left in reversed(range(_TRIES)):
            try:
                sent, restless = self._round(in_place)
            except Overtaken:
                if not tries_left:
                    raise
                self._folders.forget_jobs()
                continue
            sent.plan.include(earlier)
            if not restless:
                return sent
            earlier = sent.plan
            self._transfer.read_again(restless)
        raise Stopped(f"{restless[0]} keeps changing, so it was not sent", next_step="Name it in .gitignore.")

    def _round(self, in_place: bool) -> tuple[Sent, list[str]]:
        """Returns also the files that changed on the laptop meanwhile."""
        folders, transfer = self._folders, self._transfer
        guess = self._name + folders.host.session.setup.host_facts.newest_of(self._name).folder
        # All that is likely to matter is asked in one trip.
        may_matter = bool(transfer.memory.token) and (transfer.seems_edited() or guess != self._name)
        answer = folders.look(may_matter and not in_place, transfer.first_question(folders.path(guess)))
        is_tidied = folders.tidy()
        current = self._name if in_place else self._current()
        plan = transfer.plan(folders.path(current), answer if current == guess and not is_tidied else None)
        sent = self._decide(current, plan, in_place)
        is_first = not transfer.memory.token
        was_new = folders.survey.is_new
        if is_first or was_new:
            folders.change()
        if is_first:
            transfer.memory.folders.clear()
        uploading, restless = transfer.upload(plan, folders.path(sent.folder), folders.path(current))
        steps = self._steps(sent, current, uploading, is_whole=not (restless or plan.clashes))
        steps += [folders.equipping()] if was_new else []
        steps += migration.linking_earlier_data(folders) if is_first else []
        said = folders.change(*steps) if steps else ""
        transfer.memory.folders = self._marked_folders()
        sent.missed = [path for path in transfer.listing.missed if path not in transfer.memory.named]
        transfer.memory.named += sent.missed
        transfer.conclude(plan, said)
        if sent.is_copy:
            sent.linked = sorted(re.findall(r"(?m)^linked (.*)$", said))
        return sent, restless

    def _holders(self) -> list[str]:
        """The folders that have this very code."""
        survey = self._folders.survey
        return [each for each in (self._name, *survey.sides) if survey.versions.get(each) == self._transfer.version]

    def _current(self) -> str:
        """The folder to compare with. Jobs of one version of the code share one, so that they see each other."""
        folders, holders = self._folders, self._holders()
        if not folders.survey.sides:
            return self._name
        if holders:
            return next((each for each in holders if folders.live.in_folder(each)), holders[0])
        return folders.newest if folders.live.is_busy(self._name) else self._name

    def _decide(self, current: str, plan: Plan, in_place: bool) -> Sent:
        folders, transfer = self._folders, self._transfer
        sent = Sent(plan, current, transfer.version)
        is_guarded = not in_place and plan.changes_files and transfer.memory.token and folders.live.is_busy(current)
        if is_guarded or current != self._name:
            # They belong to the data, and reach the project's folder when it is free.
            placeholders = transfer.listing.placeholders()
            self._data_folders = {posixpath.dirname(path) for path in placeholders.intersection(plan.add)}
            plan.leave_out(placeholders)
            plan.clashes = [path for path in plan.clashes if path not in placeholders]
            plan.edited = [path for path in plan.edited if path not in placeholders]
        if is_guarded and folders.survey.versions.get(current) == sent.version:
            # The member has not edited, so a job has moved or deleted these.
            plan.edited += plan.to_send
            plan.leave_out([*plan.to_send, *plan.remove])
        elif is_guarded and plan.changes_files:
            sent.folder = f"{self._name}+{folders.survey.last_side + 1}"
            sent.is_copy = True
        sent.reason = self._why_aside(sent.folder) if sent.folder != self._name else ""
        return sent

    def _why_aside(self, side: str) -> str:
        live = self._folders.live
        if live.doubt:
            return f"the scheduler did not say which jobs use the older code ({live.doubt})"
        if older := [job for job in live.jobs if job.project == self._name and job.folder not in ("", side)]:
            return f"the older code is still used by {live_jobs.named(older)}"
        return f"it is shared with {live_jobs.named(live.in_folder(side))}"

    def _steps(self, sent: Sent, current: str, uploading: str, is_whole: bool) -> list[str]:
        """The lines that bring the host up to date; none if it is."""
        folders, transfer, folder = self._folders, self._transfer, sent.folder
        survey, listing = folders.survey, transfer.listing
        steps = [f"clone {current} {folder}"] if sent.is_copy else []
        aside = folders.path(f".{self._name}.labstrap/removed")
        if commit := transfer.commit_script(sent.plan, folders.path(folder), aside):
            steps += [f'rm -f "$state/{folder}.version"', f"{uploading} || exit", f"(\n{commit}\n) || exit"]
        if sent.is_copy or self._data_folders or self._marked_folders() != transfer.memory.folders:
            # One that the member has just emptied goes with its files.
            emptied = folders_above(sent.plan.remove)
            empty = {*listing.empty_folders} - {*transfer.memory.folders} - emptied | self._data_folders
            steps.append(
                shlex.join(["make_folders", folder, "\n".join(sorted(empty)), "\n".join(listing.private_folders)])
            )
        steps += self._git_steps(folder, survey.git_stamps.get(current))
        if is_whole and (steps or survey.versions.get(folder) != sent.version):
            steps.append(f"note_state {folder}.version {sent.version}")
        if folder != self._name and steps:
            steps += [f"link_data {folder} || exit", folders.equipping()]
        if folder != folders.newest:
            steps.append(folders.noting_newest(structs.replace(survey.newest, folder=folder.removeprefix(self._name))))
        return steps

    def _marked_folders(self) -> list[str]:
        """Each is made once, and each private one is closed once. After that they are the member's."""
        listing = self._transfer.listing
        return sorted([*listing.empty_folders, *(f"{path}/" for path in listing.private_folders)])

    def _git_steps(self, folder: str, stamp: str | None) -> list[str]:
        repository, survey = self._repository, self._folders.survey
        if repository is None or survey.git_tree is None:
            return []
        # Scratch may have been purged of the objects, and a .git of the member's own is left alone.
        if (stamp == repository.stamp and survey.git_tree) or survey.git_stamps.get(folder) == "own":
            return []
        pack, call = repository.for_host(survey.git_tree)
        receiving = f"receive_objects {repository.commit} || exit"
        if len(pack) > copying.LARGEST_IN_SCRIPT:
            self._folders.host.session.dialogue.progress("Sending the last commit")
            self._folders.change(receiving, feed=pack)
            return [shlex.join(["set_git", folder, call])]
        return [f"{copying.printing(pack)} | {receiving}", shlex.join(["set_git", folder, call])]

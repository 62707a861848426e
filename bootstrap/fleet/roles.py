"""Running the admin's own Ansible roles, and Galaxy's, for real or in check mode."""

import contextlib
import json
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from bootstrap.engine import dispatch
from bootstrap.engine.compare import Comparison
from bootstrap.errors import Refusal
from bootstrap.fleet import inventory, role_account
from bootstrap.fleet.ansible_project import AnsibleProject
from bootstrap.fleet.role_account import RoleAccount
from bootstrap.fleet.roster_variable import roster_variable
from bootstrap.formats.wording import first_few
from bootstrap.profiles.machine_schema import AnsibleRole
from bootstrap.resources.base import Finding
from bootstrap.resources.machine.service import FAILED, UNFINISHED, Role
from bootstrap.state import store
from bootstrap.state.store import Fleet
from bootstrap.transport.ansible import Ending, Extras, Target, run_playbook
from bootstrap.transport.host import HostLost
from bootstrap.writer import Item, Outcome

_NOTE = "labstrap notes how far the role has come"
_PLAYBOOK = "labstrap-role.yml"


class Job(NamedTuple):
    comparison: Comparison
    role: Role

    @property
    def written(self) -> AnsibleRole:
        roles = self.comparison.session.answers.profile.machine.roles
        return next(each for each in roles if each.name == self.role.name)


class Roles:
    def __init__(self, project: AnsibleProject, fleet: Fleet, inventories: list[str]) -> None:
        self._project, self._fleet, self._inventories = project, fleet, inventories
        self._logs: dict[str, str] = defaultdict(str)

    def try_out(self, comparisons: Iterable[Comparison]) -> None:
        """Run them in check mode, so that each comparison knows what they would change.

        Raises Refusal for a role that Ansible cannot even load.
        """
        able = [each for each in comparisons if each.session.host and dispatch.python_for_ansible(each.session)]
        jobs = [Job(each, role) for each in able for role in each.resources if isinstance(role, Role)]
        if jobs:
            self._project.unlock_roles([job.written for job in jobs], self._inventories)
        self._run(jobs, is_trial=True)
        for comparison in dict.fromkeys(job.comparison for job in jobs):
            comparison.judged_again()

    def apply(self, jobs: list[Job]) -> list[Outcome]:
        """Each that has run is tried again in check mode, since only that shows that it is done."""
        if jobs:
            self._project.unlock_roles([job.written for job in jobs], self._inventories)
        accounts = self._run(jobs, is_trial=False)
        self._run([job for job, account in zip(jobs, accounts, strict=True) if not account.failure], is_trial=True)
        for job, account in zip(jobs, accounts, strict=True):
            if account.failure and job.comparison.session.host:
                job.comparison.session.verdicts[job.role.id] = _failure(job, account)
        return [
            Outcome(job.role.id, "failed" if account.failure and not account.changes else "changed")
            for job, account in zip(jobs, accounts, strict=True)
        ]

    def _run(self, jobs: list[Job], is_trial: bool) -> list[RoleAccount]:
        """Run Ansible once for each role, on all the hosts that have it alike."""
        accounts = [RoleAccount(self._project.masked) for _ in jobs]
        alike = defaultdict(list)
        for job, account in zip(jobs, accounts, strict=True):
            if job.comparison.session.host:
                alike[job.role.id, job.role.stamp].append((job, account))
        for group in alike.values():
            self._play(group, is_trial)
        for job, account in zip(jobs, accounts, strict=True):
            if job.comparison.session.host is None:
                account.failure = "the connection was lost"
            found = {task: "\n".join(lines) for task, lines in account.changes.items()}
            failure = {FAILED: account.failure} if account.failure else {}
            job.comparison.session.proved_faults[job.role.id] = found | failure
        return accounts

    def _play(self, group: list[tuple[Job, RoleAccount]], is_trial: bool) -> None:
        first, targets = group[0][0], [_target(job.comparison) for job, _ in group]
        dialogue = first.comparison.session.dialogue
        environment = self._environment(first.written)
        dialogue.progress(f"{'Trying' if is_trial else 'Running'} the role {first.role.name}")
        accounts = {target.name: account for target, (_, account) in zip(targets, group, strict=True)}
        output: list[str] = []
        kinds: set[str] = set()

        def listen(event: dict[str, Any]) -> None:
            details = event.get("event_data", {})
            kinds.add(event["event"])
            output.append(self._project.masked(role_account.plain(event.get("stdout", ""))))
            if details.get("host") in accounts and details.get("task") != _NOTE:
                accounts[details["host"]].note(event)

        with contextlib.ExitStack() as stack:
            extras = Extras(
                flags=["--check", "--diff"] if is_trial else [],
                environment=environment,
                listener=listen,
                inventories=[stack.enter_context(inventory.on_disk(each)) for each in self._inventories],
                variables={"labstrap_members": roster_variable(self._fleet)},
            )
            playbook = self._place_playbook(
                stack, _play_of(first, self._name_of(first.written), list(accounts), is_trial)
            )
            endings = run_playbook(
                playbook, targets, lambda text: dialogue.progress(self._project.masked(text)), extras
            )
        said = "\n".join(filter(None, output))
        if is_trial and "playbook_on_play_start" not in kinds:
            next_step = "If a collection is missing, list it in requirements.yml beside the profile."
            raise Refusal(f"Ansible cannot load the role {first.role.name}:\n{said.strip()}", next_step=next_step)
        if not is_trial:
            self._logs[first.role.name] += f"{said}\n"
            store.write_private(_log_file(first), self._logs[first.role.name].encode(errors="replace"))
        for (job, account), ending in zip(group, endings, strict=True):
            self._conclude(job, account, ending)

    def _conclude(self, job: Job, account: RoleAccount, ending: Ending) -> None:
        if isinstance(ending, HostLost):
            job.comparison.session.lose_host(ending)
        elif isinstance(ending, Exception):
            account.failure = account.failure or self._project.masked(" ".join(str(ending).split()))
        else:
            # A failed task may have been rescued.
            account.failure = next((each.message for each in ending if each.status == "failed"), "")

    def _name_of(self, role: AnsibleRole) -> str:
        """Give a path only where Ansible would not find it by name, since the role sees this as its `role_name`."""
        is_in_roles = self._project.folder and Path(role.role) == self._project.folder / "roles" / role.name
        return role.role if role.is_local and not is_in_roles else role.name

    def _environment(self, role: AnsibleRole) -> dict[str, str]:
        return self._project.environment() | self._project.search_paths(role)

    def _place_playbook(self, stack: contextlib.ExitStack, play: dict[str, Any]) -> str:
        """Write it in a folder that looks like the profile's, where Ansible finds group_vars, files and plugins."""
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="labstrap-")))
        (folder / _PLAYBOOK).write_text(json.dumps([play]))
        for entry in self._project.folder.iterdir() if self._project.folder else ():
            with contextlib.suppress(FileExistsError):
                (folder / entry.name).symlink_to(entry)
        return str(folder / _PLAYBOOK)


def _play_of(job: Job, name: str, hosts: list[str], is_trial: bool) -> dict[str, Any]:
    written, finished = job.written, job.role.item(job.comparison.observation.view(job.role))
    play = {
        "hosts": hosts,
        "roles": [{"role": name, "vars": written.vars}],
    }
    if is_trial:
        return play
    return play | {"pre_tasks": [_note(finished | {"content": f"{UNFINISHED}\n"})], "post_tasks": [_note(finished)]}


def _note(item: Item) -> dict[str, Any]:
    """Make the task that writes the machine's note of the role. It needs none of labstrap's own modules."""
    script = 'mkdir -p "${0%/*}" && printf %s "$1" >"$0.new" && mv "$0.new" "$0"'
    return {
        "name": _NOTE,
        "ansible.builtin.command": {
            "argv": ["sh", "-c", script, item["path"], item["content"]],
            "expand_argument_vars": False,
        },
    }


def _failure(job: Job, account: RoleAccount) -> Finding:
    changed = f"Before that, it changed: {first_few(list(account.changes), 12, '; ')}" if account.changes else ""
    detail = f"it failed at {account.failure}\n{changed or 'It had changed nothing.'}"
    next_step = f"Solve Ansible's error, then run: {job.comparison.session.again}\nAll that it said is in:"
    return Finding("drift", detail, f"{next_step}\n  {_log_file(job)}", "failed")


def _log_file(job: Job) -> Path:
    return store.logs_folder(job.comparison.session.setup.name) / f"{job.role.name}.log"


def _target(comparison: Comparison) -> Target:
    session = comparison.session
    python, lab = dispatch.python_for_ansible(session), session.context().lab
    assert session.host and python and lab
    # sftp and scp cannot ride the open connection. With its user named, Ansible knows that root needs no sudo.
    variables = {
        "ansible_become": "yes",
        "ansible_user": session.context().user,
        "ansible_ssh_transfer_method": "piped",
    }
    return Target(session.host, python.path, variables, lab.inventory_name, lab.groups)

"""A setup as an Ansible project that needs no labstrap."""

import shutil
from pathlib import Path
from typing import Any

import yaml

from bootstrap import locations
from bootstrap.dialogue import Dialogue
from bootstrap.engine import dispatch, observe
from bootstrap.engine.dispatch import Task
from bootstrap.engine.session import Observation, Session
from bootstrap.engine.wanted import wanted
from bootstrap.errors import Refusal
from bootstrap.fleet.machines import hosts_of
from bootstrap.resources.base import Resource, View
from bootstrap.resources.command import Command
from bootstrap.resources.files.permissions import Permissions
from bootstrap.resources.lab_command import LabCommand
from bootstrap.resources.machine.access import Access
from bootstrap.resources.machine.roster_record import RosterRecord
from bootstrap.resources.python.environment import Environment
from bootstrap.resources.software.program import Program
from bootstrap.state.store import Setup

_SETTINGS = """[defaults]
inventory = inventory.yml
forks = 20
interpreter_python = auto_silent
# The home may be on a share where root is nobody.
remote_tmp = /tmp
[connection]
pipelining = true
"""
_README = """# {name}

An Ansible project, written by `labstrap export`. It needs only ansible-core.

    ansible-playbook site.yml --check
    ansible-playbook site.yml

Hosts are in `inventory.yml`; add more there. The steps are in `group_vars/all.yml`, and in `host_vars/` for a host
whose steps differ. Add `--ask-become-pass` where sudo wants a password.
"""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        # Ansible would evaluate these marks.
        tag = "!unsafe" if any(mark in text for mark in ("{{", "{%", "{#", "#jinja2:")) else "tag:yaml.org,2002:str"
        return self.represent_scalar(tag, text, "|" if "\n" in text else '"' if tag == "!unsafe" else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def export(setup: Setup, folder: Path) -> list[str]:
    """Returns the ids of what Ansible alone cannot do."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Refusal(f"{folder} is not an empty folder", next_step="Name a folder that is empty or does not exist.")
    sessions = hosts_of(setup, Dialogue(), "laptop").sessions
    seen = [session for session in sessions if session.setup.host_facts.known]
    if not seen:
        raise Refusal(f"'{setup.name}' has not reached a host yet", next_step=f"First run: {sessions[0].again}")
    left_out: dict[str, None] = {}
    steps = {_name(session): _steps(session, left_out) for session in seen}
    usual = next(iter(steps.values()))
    files: dict[str, Any] = {
        "inventory.yml": {"all": {"hosts": {_name(session): _login(session) for session in sessions}}},
        "group_vars/all.yml": {"labstrap_steps": usual},
        **{f"host_vars/{name}.yml": {"labstrap_steps": own} for name, own in steps.items() if own != usual},
    }
    playbooks = locations.bundled("playbooks")
    unused = shutil.ignore_patterns("__pycache__", "files.yml", "machine.yml", "member.yml")
    shutil.copytree(playbooks, folder, ignore=unused, dirs_exist_ok=True)
    shutil.copy(playbooks / ("machine.yml" if setup.fleet else "member.yml"), folder / "site.yml")
    (folder / "ansible.cfg").write_text(_SETTINGS)
    (folder / "README.md").write_text(_README.format(name=setup.name))
    for name, content in files.items():
        text = yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000, explicit_start=True)
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return list(left_out)


def _is_exportable(resource: Resource, view: View) -> bool:
    """False if it rests on a laptop's file that refers to the laptop's folders, or that may hold a secret; or if
    it needs a job.
    """
    source = resource.source if isinstance(resource, Environment) else None
    is_tied = source and source.on_laptop and (not source.texts or (source.project and source.project.local))
    return resource.is_ready_to_apply(view) and not is_tied and not getattr(resource, "in_job", False)


def _name(session: Session) -> str:
    return session.host_label.replace(":", "-")


def _login(session: Session) -> dict[str, object]:
    route = session.laptop.route
    if not route:
        return {"ansible_connection": "local"}
    jumps = ",".join(f"{hop.user}@{hop.hostname}:{hop.port}" if hop.ours else hop.alias for hop in route[:-1])
    login = {"ansible_host": route[-1].hostname, "ansible_user": route[-1].user, "ansible_port": route[-1].port}
    return login | ({"ansible_ssh_common_args": f"-o ProxyJump={jumps}"} if jumps else {})


def _steps(session: Session, left_out: dict[str, None]) -> list[dict[str, Any]]:
    """The work for a host that has nothing yet. On one that has some, each item finds that out itself."""
    everything = wanted(session.context())
    resources = [each for each in everything.resources if each.place == "remote" and each.id not in everything.skipped]
    seen = observe.of_new_account(observe.queries_of(resources, "remote"))
    observation, work = Observation(session, resources, {"remote": seen}, {}), []
    for resource in resources:
        if isinstance(resource, LabCommand):
            left_out[resource.id] = None
        if type(resource).item is Resource.item or isinstance(resource, Permissions | RosterRecord | Access):
            continue
        view = observation.view(resource)
        is_client_command = isinstance(resource, Command) and not (isinstance(resource, Program) and resource.urls)
        if is_client_command or not _is_exportable(resource, view) or set(resource.needs) & set(left_out):
            left_out[resource.id] = None
            continue
        item = resource.item(view)
        item.pop("expected", None)
        work.append(Task(resource.role, item | {"needs": resource.needs} if resource.needs else item))
    return dispatch.steps_of(work)

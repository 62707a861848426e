"""The files of an exported project."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bootstrap import locations
from bootstrap.dialogue import Dialogue
from bootstrap.engine import dispatch, observe
from bootstrap.engine.dispatch import Task
from bootstrap.engine.session import Observation, Session
from bootstrap.engine.wanted import wanted
from bootstrap.errors import Refusal
from bootstrap.export import folder, machines
from bootstrap.export.folder import Content, as_yaml
from bootstrap.fleet.ansible_project import AnsibleProject
from bootstrap.fleet.machines import MachineSession, hosts_of
from bootstrap.profiles.machine_schema import AnsibleRole
from bootstrap.resources.base import Resource, View
from bootstrap.resources.command import Command
from bootstrap.resources.files.permissions import Permissions
from bootstrap.resources.lab_command import LabCommand
from bootstrap.resources.machine.access import Access
from bootstrap.resources.machine.gpu import GpuDriver, GpuProof
from bootstrap.resources.machine.renumbering import Renumbering
from bootstrap.resources.machine.service import Role
from bootstrap.resources.python.environment import Environment
from bootstrap.resources.software.program import Program
from bootstrap.resources.unconfirmed import Unconfirmed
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

    ansible-playbook site.yml --check --diff
    ansible-playbook site.yml

Hosts are in `inventory.yml`. The steps are in `group_vars`, and in `host_vars` for a host whose steps differ. Add
`--ask-become-pass` where sudo wants a password. If there is a `requirements.yml`, first run
`ansible-galaxy install -r requirements.yml`.

A later export to this folder keeps the files that you add or edit.
"""


class Exported(NamedTuple):
    # The ids of what Ansible alone cannot do.
    left_out: list[str]
    # Files that were edited, and have a newer version beside them.
    outdated: list[str]


def export(setup: Setup, to: Path) -> Exported:
    sessions = hosts_of(setup, Dialogue(), "laptop").sessions
    seen = [session for session in sessions if session.setup.host_facts.known]
    if not seen:
        raise Refusal(f"'{setup.name}' has not reached a host yet", next_step=f"First run: {sessions[0].again}")
    left_out: dict[str, None] = {}
    variables = {_name(session): _variables(session, left_out) for session in seen}
    usual, playbooks = next(iter(variables.values())), locations.bundled("playbooks")
    # A fleet's variables lie in folders, where an admin's own files can join them.
    ending = "/labstrap.yml" if setup.fleet else ".yml"
    files = {
        "README.md": Content((_README.format(name=setup.name) + (machines.README if setup.fleet else "")).encode()),
        "ansible.cfg": Content(_SETTINGS.encode()),
        "inventory.yml": as_yaml(_inventory(sessions)),
        f"group_vars/all{ending}": as_yaml(usual),
        **folder.copied(playbooks / "tasks", "tasks"),
    }
    for name, own in variables.items():
        if differing := {key: steps for key, steps in own.items() if steps != usual[key]}:
            files[f"host_vars/{name}{ending}"] = as_yaml(differing)
    for role in {step["role"] for own in variables.values() for steps in own.values() for step in steps}:
        files |= folder.copied(playbooks / "roles" / role, f"roles/{role}")
    if setup.fleet:
        files["group_vars/all/members.yml"] = machines.roster(setup.fleet)
        project = AnsibleProject(setup.inputs.pinned, Dialogue()).folder
        files |= machines.playbook({_name(session): _roles(session) for session in seen}, project)
        files |= machines.variables(project) if project else {}
    else:
        files["site.yml"] = Content((playbooks / "member.yml").read_bytes())
    return Exported(list(left_out), folder.write(to, files))


def _roles(session: Session) -> list[AnsibleRole]:
    skipped = wanted(session.context()).skipped
    return [each for each in session.answers.profile.machine.roles if f"machine.role:{each.name}" not in skipped]


def _inventory(sessions: Sequence[Session]) -> dict[str, Any]:
    hosts, groups = {}, defaultdict[str, dict[str, None]](dict)
    for session in sessions:
        names = {"labstrap_names": session.names} if isinstance(session, MachineSession) else {}
        hosts[_name(session)] = _login(session) | names
        for group in lab.groups if (lab := session.context().lab) else ():
            groups[group][_name(session)] = None
    return {"all": {"hosts": hosts}} | {group: {"hosts": own} for group, own in groups.items()}


def _is_exportable(resource: Resource, view: View) -> bool:
    """False if it rests on a laptop's file that refers to the laptop's folders, or that may hold a secret; or if
    it needs a job.
    """
    source = resource.source if isinstance(resource, Environment) else None
    is_tied = source and source.on_laptop and (not source.texts or (source.project and source.project.local))
    return resource.is_ready_to_apply(view) and not is_tied and not getattr(resource, "in_job", False)


def _name(session: Session) -> str:
    lab = session.context().lab
    return lab.inventory_name if lab else session.host_label


def _login(session: Session) -> dict[str, object]:
    route = session.laptop.route
    if not route:
        return {"ansible_connection": "local"}
    jumps = ",".join(f"{hop.user}@{hop.hostname}:{hop.port}" if hop.ours else hop.alias for hop in route[:-1])
    login = {"ansible_host": route[-1].hostname, "ansible_user": route[-1].user, "ansible_port": route[-1].port}
    return login | ({"ansible_ssh_common_args": f"-o ProxyJump={jumps}"} if jumps else {})


def _variables(session: Session, left_out: dict[str, None]) -> dict[str, list[dict[str, Any]]]:
    """The work for a host that has nothing yet. On one that has some, each item finds that out itself."""
    context = session.context()
    everything = wanted(context)
    resources = [each for each in everything.resources if each.place == "remote" and each.id not in everything.skipped]
    seen = observe.of_new_account(observe.queries_of(resources, "remote"))
    observation = Observation(session, resources, {"remote": seen}, {})
    work: dict[str, list[Task]] = {tag: [] for tag in (machines.TAGS if context.lab else [""])}
    for resource in resources:
        tag = machines.tag_of(resource) if context.lab else ""
        if isinstance(resource, LabCommand | Unconfirmed | GpuProof) or (
            isinstance(resource, Access) and resource.is_exclusive
        ):
            left_out[resource.id] = None
        if (
            isinstance(resource, Renumbering | GpuDriver | GpuProof)
            or tag not in work
            or type(resource).item is Resource.item
            or isinstance(resource, Permissions)
        ):
            continue
        view = observation.view(resource)
        is_client_command = isinstance(resource, Command) and not (isinstance(resource, Program) and resource.urls)
        # A role follows all of the profile's commands, and need not rest on one.
        lacks = set(resource.needs) & set(left_out) and not isinstance(resource, Role)
        if is_client_command or not _is_exportable(resource, view) or lacks:
            left_out[resource.id] = None
            continue
        item = resource.item(view)
        item.pop("expected", None)
        work[tag].append(Task(resource.role, item | {"needs": resource.needs} if resource.needs else item))
    if context.lab and "members" not in context.answers.items("skip"):
        work["members"].append(Task(dispatch.FILES, machines.members_item(context, everything.skipped)))
    return {f"labstrap_{tag and f'{tag}_'}steps": dispatch.steps_of(tasks) for tag, tasks in work.items()}

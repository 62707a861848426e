"""What a fleet's project has beyond a member's: the members as a variable, tags, and the admin's own roles."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import yaml

from bootstrap.export.folder import Content, Template, as_yaml, copied
from bootstrap.features import members
from bootstrap.features.context import Context
from bootstrap.features.machine import PACKAGES
from bootstrap.features.machine_setup import OWN_PACKAGES, REPOSITORY
from bootstrap.fleet.ansible_project import VARIABLES
from bootstrap.fleet.roster_variable import roster_variable
from bootstrap.profiles.loading import REQUIREMENTS
from bootstrap.profiles.machine_schema import AnsibleRole
from bootstrap.resources.base import Resource, octal
from bootstrap.resources.machine.account import Group
from bootstrap.resources.machine.service import Role, Service
from bootstrap.state.store import Fleet
from bootstrap.writer import Item

# In their order. The admin's roles run before the steps of `roles`, which only note that.
TAGS = ("packages", "machine", "members", "data", "roles", "services")
README = """
The members are in `group_vars/all/members.yml`. Put further ones, in the same form, under `labstrap_more_members` in a
file of your own in that folder. Choose parts with `--tags`: packages, machine, members, data, roles and services.
"""


def tag_of(resource: Resource) -> str:
    """Empty for what the list of members stands for."""
    if resource.id.startswith((PACKAGES, OWN_PACKAGES, REPOSITORY)):
        return "packages"
    feature = resource.id.partition(".")[0]
    if feature == "members":
        return feature if isinstance(resource, Group) else ""
    return "roles" if isinstance(resource, Role) else "services" if isinstance(resource, Service) else feature


def members_item(context: Context, skipped: Iterable[str]) -> Item:
    answers, homes = context.answers, context.answers.text("homes")
    item = Item(
        id="members",
        kind="members",
        path="",
        members=Template("{{ labstrap_members + labstrap_more_members | default([]) }}"),  # type: ignore[typeddict-item]
        hosts=Template("{{ labstrap_names | default([]) + [inventory_hostname, 'all'] + group_names }}"),
        lab=context.profile.name,
        user=Template("{{ ansible_user | default('root') }}"),
        local=answers.text("accounts") == "local",
        groups=list(filter(None, [members.primary_group(context)])),
        group=answers.text("group") or None,
        share_home=homes if homes.startswith("/") else None,
        mode=octal(members.folder_mode(context)),
        may_be_tighter=answers.sources["home_mode"] == "default",
        names=[] if "caches" in answers.items("skip") else answers.items("caches"),
        without=sorted(each for each in skipped if each.startswith("members.")),
    )
    return item | ({"allowed": list(members.further_admins(context))} if members.is_roster_only(context) else {})


def roster(fleet: Fleet) -> Content:
    return as_yaml({"labstrap_members": roster_variable(fleet)})


def variables(project: Path) -> dict[str, Content]:
    """Give the lab's own group_vars and host_vars, each in a folder, where labstrap's files can join them."""
    files: dict[str, Content] = {}
    for entry in (each for name in VARIABLES for each in (project / name).glob("[!.]*")):
        if entry.is_dir():
            files |= copied(entry, f"{entry.parent.name}/{entry.name}/lab")
        else:
            name = entry.stem if entry.suffix in (".yml", ".yaml", ".json") else entry.name
            files[f"{entry.parent.name}/{name}/lab.yml"] = Content(entry.read_bytes())
    return files


def _requirements(project: Path | None) -> dict[str, list[Any]]:
    wanted: dict[str, list[Any]] = {}
    for file in (project / name for name in REQUIREMENTS if project and (project / name).is_file()):
        listed = yaml.safe_load(file.read_text()) or {}
        for kind, entries in ({"roles": listed} if isinstance(listed, list) else listed).items():
            wanted.setdefault(kind, []).extend(entries or ())
    return wanted


def playbook(by_host: dict[str, Sequence[AnsibleRole]], project: Path | None) -> dict[str, Content]:
    """With the roles that it runs, or the file from which ansible-galaxy fetches them."""
    distinct = [role for own in by_host.values() for role in own]
    entries, files, wanted = [], dict[str, Content](), _requirements(project)
    for role in [role for index, role in enumerate(distinct) if role not in distinct[:index]]:
        hosts = [host for host, own in by_host.items() if role in own]
        where = {} if len(hosts) == len(by_host) else {"when": f"inventory_hostname in {hosts!r}"}
        # In a folder of their own, since one may have the name of one of labstrap's.
        name = f"lab_roles/{role.name}" if role.is_local else role.name
        entries.append({"role": name, "vars": role.vars, "tags": ["roles", role.name], **where})
        version = {"version": role.version} if role.version else {}
        if role.is_local:
            files |= copied(Path(role.role), name)
        elif (role.collection or role.name) in _names_in(wanted):
            continue
        elif role.collection:
            wanted.setdefault("collections", []).append({"name": role.collection, **version})
        else:
            wanted.setdefault("roles", []).append({"name": role.name, "src": role.role, **version})
    failing = {
        "name": "Fail if anything is left undone",
        "ansible.builtin.fail": {"msg": "Not done: {{ labstrap_undone | join(', ') }}"},
        "when": "labstrap_undone | length > 0",
        "tags": ["always"],
    }
    play = {
        "name": "Make machines ready for a lab",
        "hosts": "all",
        "become": True,
        "gather_facts": bool(entries),
        "strategy": "host_pinned",
        "vars": {"labstrap_undone": []},
        "pre_tasks": list(map(_part, TAGS[:-2])),
        "roles": entries,
        "post_tasks": [*map(_part, TAGS[-2:]), failing],
    }
    files["site.yml"] = as_yaml([play], is_evaluated=True)
    return files | ({"requirements.yml": as_yaml(wanted)} if wanted else {})


def _names_in(requirements: dict[str, list[Any]]) -> set[str]:
    entries = (entry for listed in requirements.values() for entry in listed)
    return {entry if isinstance(entry, str) else entry.get("name") or entry.get("src") for entry in entries}


def _part(tag: str) -> dict[str, Any]:
    return {
        "name": f"Take the steps for {tag}",
        "ansible.builtin.import_tasks": "tasks/steps.yml",
        "vars": {"labstrap_steps": f"{{{{ labstrap_{tag}_steps }}}}", "labstrap_reads_outcomes": True},
        "tags": [tag],
    }

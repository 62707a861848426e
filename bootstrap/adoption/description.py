"""The files that describe the surveyed machines: a profile, a roster and an inventory."""

import csv
import io
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import yaml

from bootstrap.adoption.people import People
from bootstrap.adoption.survey import Survey
from bootstrap.formats import ssh_keys
from bootstrap.formats.wording import first_few
from bootstrap.profiles.machine_schema import Machine
from bootstrap.resources.machine.excesses import ROOT_GROUPS

PROFILE, ROSTER, INVENTORY = "lab.yml", "members.csv", "hosts.ini"
_HEADER = f"""# Written by `labstrap adopt`, and yours to edit. Compare the machines with it: labstrap check {PROFILE}
# Under `skip` is what labstrap would add, and these machines lack. Take a line out, and `provision` makes it.
"""
_SHARES = re.compile(r"nfs4?|cifs|smb3|lustre|beegfs|ceph|glusterfs|gpfs")
# A new installation brings its own of these.
_OF_THE_SYSTEM = re.compile(r"(linux|kernel|grub2?|shim|firmware|efibootmgr|ubuntu|task)(-.*)?|.*-microcode")


class Description:
    def __init__(
        self, name: str, surveys: Mapping[str, Survey], logins: Mapping[str, Mapping[str, str]], people: People
    ) -> None:
        """`surveys` and `logins` are by the hosts' names. A login is its variables in the inventory."""
        self._name, self._surveys, self._logins, self._people = name, surveys, logins, people
        self.homes = max(sorted(self._holders()), key=self._holders().__getitem__, default="")
        # These follow from a first comparison with the machines.
        self.uids: Mapping[str, int] = {}
        self.gids: Mapping[str, int] = {}
        self.skipped: list[str] = []

    def files(self, base: Machine) -> dict[str, str]:
        """`base` has the packages that labstrap would install by default."""
        profile = yaml.safe_dump(self._profile(base), sort_keys=False, allow_unicode=True, width=1000)
        return {PROFILE: _HEADER + profile, ROSTER: self._roster(), INVENTORY: self._inventory()}

    def notes(self) -> list[str]:
        notes = list(self._people.notes)
        if names := self._everywhere(lambda survey: survey.software["source"]):
            notes.append(f"Add these sources of packages under machine.repositories: {first_few(names)}.")
        if names := self._everywhere(lambda each: set(each.software["package"]) & set(each.software["sourceless"])):
            notes.append(f"No source offers these packages, so they are left out: {first_few(names, 20)}.")
        if names := self._everywhere(_local_disks):
            notes.append(f"These local disks are not in the profile: {first_few(names)}.")
        if self._people.are_from_directory():
            notes.append("Accounts come from a directory. Add its client's settings under machine.resources.")
        return notes

    def _profile(self, base: Machine) -> dict[str, Any]:
        group = self._people.group
        answers = {"group": group, "gid": self.gids.get(group), "homes": self.homes}
        answers |= {"accounts": "ldap"} if self._people.are_from_directory() else {}
        first = next(iter(self._logins.values()))
        answers = {"host": first["ansible_host"], "port": first.get("ansible_port")} | answers
        machine: dict[str, Any] = {"hosts": INVENTORY, "roster": ROSTER, "admins": self._admins()}
        if not self._people.rows:
            # A roster with no member is refused.
            del machine["roster"]
        machine["gids"] = {name: gid for name, gid in self.gids.items() if name in self._people.own_groups()}
        lacking = self._everywhere(lambda survey: survey.lacking_packages)
        for family in (family for family in ("apt", "dnf") if set(getattr(base, family)).intersection(lacking)):
            machine[family] = [name for name in getattr(base, family) if name not in lacking]
        # Under a group, these answers hold for the machines and not for members' own setups.
        machine["groups"] = {"all": {"answers": {"caches": [], "skip": self.skipped}}}
        self._share_out(machine, base)
        return {
            "format": 1,
            "name": self._name,
            "extends": "generic",
            "answers": {key: value for key, value in answers.items() if value},
            "machine": {key: value for key, value in machine.items() if value},
        }

    def _share_out(self, machine: dict[str, Any], base: Machine) -> None:
        """What all machines have goes to the top, and the rest to a group named after each host."""
        own = {host: self._settings(survey, base) for host, survey in self._surveys.items()}
        for key in ("packages", "mounts", "resources"):
            common = [each for each in next(iter(own.values()))[key] if all(each in it[key] for it in own.values())]
            machine[key] = dict(common) if key == "mounts" else common
            for host, settings in own.items():
                if rest := [each for each in settings[key] if each not in common]:
                    machine["groups"].setdefault(host, {})[key] = dict(rest) if key == "mounts" else rest
        machine["groups"] = machine.pop("groups")

    def _settings(self, survey: Survey, base: Machine) -> dict[str, list[Any]]:
        left_out = {*base.apt, *base.dnf, *survey.software["sourceless"]}
        packages = {name.partition(":")[0] for name in survey.software["package"]} - left_out
        return {
            "packages": sorted(name for name in packages if not _OF_THE_SYSTEM.fullmatch(name)),
            "mounts": [
                (point, {"source": source, "type": kind, "options": options})
                for point, (source, kind, options) in survey.fstab.items()
                if _SHARES.fullmatch(kind)
            ],
            "resources": list(self._sudo_rules(survey)),
        }

    def _sudo_rules(self, survey: Survey) -> Iterable[dict[str, Any]]:
        """Give those that the roster's column cannot say: for some commands only, or for a group."""
        for rule in survey.ways.rules:
            is_usual = all(name.removeprefix("%") in ("root", *ROOT_GROUPS) for name in rule.names)
            is_in_roster = rule.allows_anything and all(name in self._people.users for name in rule.names)
            text = "\n".join(rule.lines.values())
            # A rule that is continued, or that uses an alias, does not stand alone.
            stands_alone = len(rule.lines) == 1 and all(each in text for each in (*rule.names, *rule.commands))
            if not (is_usual or is_in_roster) and stands_alone:
                yield {"line": rule.path, "match": f"^{re.escape(text)}$", "content": text, "template": False}

    def _admins(self) -> list[str]:
        accounts = self._everywhere(lambda survey: (user for user, each in survey.people.items() if each.has_sudo))
        lines = self._everywhere(lambda survey: (each.line for each in survey.ways.keys if each.user == "root"))
        # With its comment, which tells whose it is, and without its options.
        keys = {key: key + line.rpartition(key.split()[1])[2] for line in lines if (key := ssh_keys.bare_key(line))}
        return [*(user for user in accounts if user not in self._people.users), *keys.values()]

    def _roster(self) -> str:
        rows = [row | {"uid": str(self.uids.get(row["user"], ""))} for row in self._people.rows]
        columns = [column for column in rows[0] if any(row[column] for row in rows)] if rows else ["user"]
        text = io.StringIO()
        writer = csv.DictWriter(text, columns, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        return text.getvalue()

    def _inventory(self) -> str:
        return "".join(
            shlex.join([host, *(f"{key}={value}" for key, value in login.items())]) + "\n"
            for host, login in self._logins.items()
        )

    def _holders(self) -> dict[str, int]:
        counts: dict[str, int] = defaultdict(int)
        for survey in self._surveys.values():
            for holder, count in survey.holders.items():
                counts[holder] += count
        return counts

    def _everywhere(self, of: Callable[[Survey], Iterable[str]]) -> list[str]:
        return sorted({name for survey in self._surveys.values() for name in of(survey)})


def _local_disks(survey: Survey) -> Iterable[str]:
    for point, (_, kind, _) in survey.fstab.items():
        is_of_system = re.match(r"/($|boot|proc|sys|dev|run|tmp$|var$|usr$|media/)", point)
        if not (is_of_system or _SHARES.fullmatch(kind)):
            yield point

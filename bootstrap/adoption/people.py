"""From the machines' accounts to a roster's rows."""

import datetime
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping

from bootstrap.adoption.survey import Survey
from bootstrap.errors import Refusal
from bootstrap.formats import ssh_keys
from bootstrap.formats.wording import first_few
from bootstrap.writer.admin.account_files import FIRST_UID, LEFT

_NAME = re.compile(r"(?a)[A-Za-z_][\w.-]{0,31}")
# The roster's column sudo stands for these.
_SUDO_GROUPS = ("sudo", "wheel", "admin")


class People:
    def __init__(self, surveys: Mapping[str, Survey], group: str) -> None:
        """`surveys` are by the hosts' names. With no `group`, it is the one that all people are in, if any."""
        self._surveys = surveys
        # What could not be written down as it is.
        self.notes: list[str] = []
        everybody = sorted({user for survey in surveys.values() for user in survey.people})
        people = [user for user in everybody if not self._is_unused(user)]
        self.group = group or self._common_group(people)
        self.users = [user for user in people if _NAME.fullmatch(user) and self._is_member(user)]
        if group and not self.users:
            raise Refusal(f"nobody is in the group {group} on these machines", next_step="Check --group.")
        if others := [user for user in everybody if user not in self.users]:
            self.notes.append(f"These accounts are not in the roster: {first_few(others, 20)}.")
        self.rows = [self._row(user) for user in self.users]
        self._note_what_is_lost()

    def own_groups(self) -> list[str]:
        """List the further groups whose gids files may carry, leaving out the system's."""
        named = {group for row in self.rows for group in row["groups"].split()}
        gids = [(name, gid) for survey in self._surveys.values() for name, gid in survey.local.gids.items()]
        of_system = {name for name, gid in gids if gid < FIRST_UID}
        return sorted(named.intersection(dict(gids)) - of_system)

    def has_matching_group(self, user: str) -> bool:
        """Tell whether a group has their name and, on every machine, their uid as its gid."""
        having = self._having(user).values()
        return bool(having) and all(survey.local.gids.get(user) == survey.people[user].uid for survey in having)

    def are_from_directory(self) -> bool:
        return any(user not in survey.local.accounts for user in self.users for survey in self._having(user).values())

    def _having(self, user: str) -> dict[str, Survey]:
        return {host: survey for host, survey in self._surveys.items() if user in survey.people}

    def _groups(self, user: str) -> list[str]:
        return sorted({group for survey in self._having(user).values() for group in survey.groups_of(user)})

    def _is_unused(self, user: str) -> bool:
        """Tell whether nobody can log in to a local account that is in no further group, as with Slurm's daemon."""
        return set(self._groups(user)) <= {user} and not any(
            survey.keys[user] or user in survey.local.has_password or user not in survey.local.accounts
            for survey in self._having(user).values()
        )

    def _is_member(self, user: str) -> bool:
        return not self.group or self.group in self._groups(user)

    def _common_group(self, everybody: list[str]) -> str:
        ordinary = {
            name for each in self._surveys.values() for gid, name in each.group_names.items() if gid >= FIRST_UID
        }
        # An image's first account, such as ubuntu, is in no lab's group.
        people = [user for user in everybody if set(self._groups(user)) & (ordinary - {user})] or everybody
        strangers = [user for user in everybody if user not in people and not self._sudo(user)]
        shared = ordinary.difference(everybody).intersection(*map(self._groups, people))
        return "" if strangers else min(shared, default="")

    def _row(self, user: str) -> dict[str, str]:
        having = self._having(user)
        people = [survey.people[user] for survey in having.values()]
        expiry = _commonest(survey.local.expiry.get(user, "") for survey in having.values())
        shell = _commonest(person.shell for person in people)
        groups = [group for group in self._groups(user) if group not in (self.group, *_SUDO_GROUPS)]
        return {
            "user": user,
            "name": _commonest(person.name.partition(",")[0].strip() for person in people),
            "uid": "",
            "groups": " ".join(filter(_NAME.fullmatch, groups)),
            "shell": "" if shell == "/bin/bash" else shell,
            "sudo": self._sudo(user),
            "hosts": "" if len(having) == len(self._surveys) else " ".join(having),
            "expires": _date(expiry) if expiry != LEFT else "",
            "status": "left" if expiry == LEFT else "",
            "key": "\n".join(self._keys(user)),
        }

    def _sudo(self, user: str) -> str:
        having = self._having(user)
        hosts = [host for host, survey in having.items() if survey.people[user].has_sudo]
        return "yes" if len(hosts) == len(having) else " ".join(hosts)

    def _keys(self, user: str) -> list[str]:
        lines = {ssh_keys.bare_key(line): line for each in self._having(user).values() for line in each.keys[user]}
        if unfit := [key for key, line in lines.items() if key and not ssh_keys.is_whole(line)]:
            names = ", ".join(map(ssh_keys.fingerprint, unfit))
            self.notes.append(
                f"A roster cannot hold a key with options, or of an outdated kind. Left out for {user}: {names}."
            )
        return [line for key, line in lines.items() if key and key not in unfit]

    def _note_what_is_lost(self) -> None:
        def those(test: Callable[[str, Survey], bool]) -> str:
            found = (user for user in self.users for survey in self._having(user).values() if test(user, survey))
            return first_few(list(dict.fromkeys(found)))

        if names := those(lambda user, survey: user in survey.local.has_password):
            self.notes.append(f"Passwords are not copied. After a reinstall these log in only with a key: {names}.")
        if names := first_few([row["user"] for row in self.rows if row["sudo"]]):
            self.notes.append(f"From the first `provision` on, sudo asks no password of these: {names}.")
        if names := those(lambda user, survey: survey.people[user].home != f"/home/{user}"):
            self.notes.append(f"After a reinstall these have /home/USER as their home, which they do not now: {names}.")


def _commonest(values: Iterable[str]) -> str:
    return Counter(values).most_common(1)[0][0]


def _date(days: str) -> str:
    is_date = days.isdigit() and 0 < int(days) < 99_999
    return (datetime.date(1970, 1, 1) + datetime.timedelta(int(days))).isoformat() if is_date else ""

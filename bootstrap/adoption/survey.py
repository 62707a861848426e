"""What one machine has: its people, keys, groups, sudo rules, mounts and packages."""

from collections import Counter, defaultdict
from typing import NamedTuple

from bootstrap.engine.session import Session
from bootstrap.resources.machine import account_list, ways_in
from bootstrap.resources.machine.share import MOUNTS, SHELL
from bootstrap.transport import probe
from bootstrap.transport.host import HostLost
from bootstrap.transport.queries import Ask, NoAnswer, Output
from bootstrap.transport.shell_library import Library
from bootstrap.writer import mounts

_SHELL = Library(__file__, "survey.sh")


class Person(NamedTuple):
    uid: int
    name: str
    home: str
    shell: str
    has_sudo: bool
    gids: list[int]


class Survey:
    def __init__(self, session: Session, group: str) -> None:
        """Raises HostLost, also if a part of the machine does not answer."""
        self.people: dict[str, Person] = {}
        # By user, the lines of their authorized_keys.
        self.keys: dict[str, list[str]] = defaultdict(list)
        self.group_names: dict[int, str] = {}
        # The folders on a network share that hold a folder named after somebody, counted by people.
        self.holders = Counter[str]()
        # By kind: the packages that were asked for, those that no source offers, and the added sources.
        self.software: dict[str, list[str]] = defaultdict(list)
        base = session.answers.profile.machine
        own = [
            _SHELL.ask("accounts_of_people", group, touches="the accounts"),
            _SHELL.ask("folders_of_people", group, touches="the shares"),
            _SHELL.ask("own_packages", touches="the packages"),
        ]
        ways = ways_in.SHELL.ask("ways_in", "", "", touches="other accounts")
        lacking = SHELL.ask("lacking_packages", " ".join(base.apt), " ".join(base.dnf), touches="the packages")
        said = _answers(session, [*own, ways, lacking, account_list.LOCAL, MOUNTS])
        self.local = account_list.AccountList(said[account_list.LOCAL])
        self.ways = ways_in.WaysIn(said[ways])
        self.fstab = mounts.mount_table(said[MOUNTS].partition("@fstab\n")[2])
        self.lacking_packages = said[lacking].split()
        for line in "\n".join(said[ask] for ask in own).split("\n"):
            self._read(*line.split("\t"))

    def groups_of(self, user: str) -> list[str]:
        return [self.group_names[gid] for gid in self.people[user].gids if gid in self.group_names]

    def _read(self, kind: str, *fields: str) -> None:
        match kind, fields:
            case "person", (user, uid, name, home, shell, has_sudo, gids):
                self.people[user] = Person(int(uid), name, home, shell, bool(has_sudo), list(map(int, gids.split())))
            case "group", (name, gid):
                self.group_names[int(gid)] = name
            case "key", (user, *line):
                self.keys[user].append(" ".join(" ".join(line).split()))
            case "folder", (holder,):
                self.holders[holder] += 1
            case "package" | "sourceless" | "source", (name,):
                self.software[kind].append(name)


def _answers(session: Session, asks: list[Ask]) -> dict[Ask, str]:
    assert session.host
    said = probe.probe(session.host, asks, lambda query: getattr(query, "touches", ""))[0]
    for ask in asks:
        if isinstance(answer := said[ask], NoAnswer):
            raise HostLost(f"{ask.touches} gave {answer.problem}")
    return {ask: answer.text for ask in asks if isinstance(answer := said[ask], Output)}

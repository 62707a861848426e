"""The members' board: how far each person has come, as the machines tell it."""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from bootstrap import locations
from bootstrap.engine.hosts import in_parallel
from bootstrap.engine.session import Session
from bootstrap.fleet import applied
from bootstrap.formats.member import Member
from bootstrap.resources.machine import account_list, roster_record
from bootstrap.results import Applied, Person
from bootstrap.state import laptops
from bootstrap.transport import probe
from bootstrap.transport.host import HostLost
from bootstrap.transport.queries import Ask, Entry, Output
from bootstrap.transport.shell_library import Library
from bootstrap.writer.admin.account_files import has_expired, sudoers_path

_SHELL = Library(__file__, "../resources/machine/access.sh", "board.sh")


class _Seen(NamedTuple):
    """One member on one host."""

    host: str
    invited: str
    logins: list[str]
    set_up: list[str]
    has_sudo: bool
    until: str
    # By folder, with the host unless it is shared. None if it could not be counted in time.
    kilobytes: dict[tuple[str, str], int | None]
    applied: Applied | None


def read(members: list[Member], sessions: list[Session]) -> list[Person]:
    reached = [session for session in sessions if session.host]
    # A folder on the share is counted from one host.
    labs = [(session, session.context().lab) for session in reversed(reached)]
    counters = {
        each.user: session for session, lab in labs if lab for each in members if each.user not in lab.elsewhere
    }
    seen = in_parallel(lambda session: dict(_on_host(session, members, counters)), reached)
    return [_person(member, [each[member.user] for each in seen if member.user in each]) for member in members]


def _on_host(session: Session, members: list[Member], counters: dict[str, Session]) -> Iterator[tuple[str, _Seen]]:
    assert session.host
    lab, homes = session.answers.profile.name, session.answers.text("homes")
    library = f"{_SHELL.text}sizes_until=$(($(date +%s) + {max(int(probe.deadline()) // 2, 1)}))\n"
    folders = {each.user: f"{homes}/{each.user}" if homes.startswith("/") else "" for each in members}
    asks = {
        user: Ask(
            shlex.join(["person", user, folder if counters.get(user) is session else "", laptops.FOLDER]),
            "homes",
            library,
        )
        for user, folder in folders.items()
    }
    logins, record = Ask("logins", "logs", library), roster_record.Standing(lab, "").look()
    try:
        said = probe.probe(
            session.host,
            [account_list.LOCAL, record, logins, *asks.values()],
            lambda each: getattr(each, "touches", ""),
        )[0]
    except HostLost:
        return
    texts = {query: answer.text for query, answer in said.items() if isinstance(answer, Output)}
    local, entry = account_list.read(texts.get(account_list.LOCAL, "")), said[record]
    since = (isinstance(entry, Entry) and roster_record.read(entry.content)) or roster_record.Record()
    days = {user: rest for user, *rest in map(str.split, texts.get(logins, "").splitlines())}
    shares = session.setup.host_facts.network_mounts
    for user, ask in asks.items():
        # No answer, as on a hung share, is a size that could not be counted.
        lines, grant = texts.get(ask, "account \ndata ? /").split("\n"), local.grants.get(user, {}).get(lab)
        if not any(line.startswith("account ") for line in lines):
            continue
        sizes = {}
        for size, path in re.findall(r"(?m)^data (\d+|\?) (.*)$", "\n".join(lines)):
            is_shared = path == folders[user] or any(locations.lies_in(path, share) for share in shares)
            sizes["" if is_shared else session.host_label, path] = None if size == "?" else int(size)
        until = grant.until if grant else ""
        has_sudo = until != "left" and ("sudo" in lines or sudoers_path(lab, user) in local.sudo)
        set_up = [line.split()[1] for line in lines if line.startswith("set_up ")]
        yield (
            user,
            _Seen(
                session.host_label,
                since.invited.get(user, ""),
                days.get(user, []),
                set_up,
                has_sudo,
                until,
                sizes,
                applied.of_member(session, user, lines),
            ),
        )


def _person(member: Member, seen: list[_Seen]) -> Person:
    set_up = [day for each in seen for day in each.set_up]
    # A setup is a login too, which a machine's logs may have forgotten.
    logins = [*set_up, *(day for each in seen for day in each.logins)]
    sizes = {key: size for each in seen for key, size in each.kilobytes.items()}
    open_until = [each.until for each in seen if each.until != "left"]
    return Person(
        user=member.user,
        name=member.name,
        status=member.status,
        hosts=[each.host for each in seen if each.until != "left" and not has_expired(each.until)],
        invited=min(filter(None, (each.invited for each in seen)), default=None),
        first_login=min(logins, default=None),
        last_login=max(logins, default=None),
        set_up=min(set_up, default=None),
        sudo=[each.host for each in seen if each.has_sudo],
        expires=max(open_until) if open_until and all(open_until) else None,
        bytes=1024 * sum(filter(None, sizes.values())) if seen else None,
        is_counted=None not in sizes.values(),
        setups=[each.applied for each in seen if each.applied],
    )

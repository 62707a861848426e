"""The members' board as text cells, for the terminal and the page."""

from bootstrap.formats.wording import first_few
from bootstrap.resources.machine.system import size
from bootstrap.results import LOGIN, Person, Report

COLUMNS = ["member", "access", "invited", "first login", "last login", "setup done", "sudo", "expires", "disk"]
_NAMED = 3


def unseen(report: Report) -> list[str]:
    return [str(each.host) for each in report.results if each.id == LOGIN and each.status not in ("ok", "warning")]


def note(report: Report) -> str:
    hosts = unseen(report)
    return f"Without {first_few(hosts, 6)}, which could not be looked at." if hosts else ""


def rows(report: Report) -> list[dict[str, str]]:
    reached = len(report.hosts) - len(unseen(report))
    return [dict(zip(COLUMNS, _cells(person, reached), strict=True)) for person in report.members]


def _cells(person: Person, reached: int) -> list[str]:
    def where(hosts: list[str]) -> str:
        return "all hosts" if len(hosts) == reached > 1 else first_few(hosts, _NAMED)

    if not reached:
        return [person.user, *["?"] * (len(COLUMNS) - 1)]
    access = where(person.hosts) or "none"
    if person.status == "left":
        access = f"left, but still {access}" if person.hosts else "left"
    disk = "-" if person.bytes is None else size(person.bytes // 1024)
    days = [day or "-" for day in (person.invited, person.first_login, person.last_login, person.set_up)]
    return [
        person.user,
        access,
        *days,
        where(person.sudo) or "-",
        person.expires or "-",
        disk if person.is_counted else f"over {disk}" if person.bytes else "?",
    ]

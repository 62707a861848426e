"""The boards of members and of GPUs as text cells, for the terminal and the page."""

from collections import defaultdict

from bootstrap.formats.wording import first_few
from bootstrap.resources.machine.system import size
from bootstrap.results import LOGIN, Card, Person, Report

COLUMNS = [
    "member",
    "access",
    "invited",
    "first login",
    "last login",
    "setup done",
    "sudo",
    "expires",
    "disk",
    "profile",
    "drift",
]
CARD_COLUMNS = ["host", "gpu", "model", "held by", "load", "memory", "state"]
_NAMED = 3
_IDLE, _OTHER_VERSION = "held but idle", "version "


def unseen(report: Report) -> list[str]:
    return [str(each.host) for each in report.results if each.id == LOGIN and each.status not in ("ok", "warning")]


def notes(report: Report) -> list[str]:
    found = []
    if hosts := unseen(report):
        found.append(f"Without {first_few(hosts, 6)}, which could not be looked at.")
    if any(not setup.is_current for person in report.members for setup in person.setups):
        found.append(
            f"Your profile is version {report.profile_version}. A member gets it by running `labstrap setup` again."
        )
    return found


def needs_attention(column: str, text: str) -> bool:
    """Tell whether a cell should stand out."""
    return {"profile": _OTHER_VERSION in text, "drift": text not in "-?", "state": text == _IDLE}.get(column, False)


def card_rows(report: Report) -> list[dict[str, str]]:
    return [dict(zip(CARD_COLUMNS, _card_cells(card), strict=True)) for card in report.cards]


def _card_cells(card: Card) -> list[str]:
    return [
        card.host,
        str(card.index),
        card.model,
        ", ".join(card.holders) or "-",
        "?" if card.utilization is None else f"{card.utilization}%",
        "?" if card.megabytes is None else size(card.megabytes * 1024),
        _IDLE if card.is_idle else "in use" if card.holders else "free",
    ]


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
    versions: dict[str, list[str]] = defaultdict(list)
    drift: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for setup in person.setups:
        versions["current" if setup.is_current else _OTHER_VERSION + (setup.version or "unknown")].append(setup.host)
        if setup.drift:
            drift[tuple(setup.drift)].append(setup.host)
    disk = "-" if person.bytes is None else size(person.bytes // 1024)
    days = [day or "-" for day in (person.invited, person.first_login, person.last_login, person.set_up)]
    return [
        person.user,
        access,
        *days,
        where(person.sudo) or "-",
        person.expires or "-",
        disk if person.is_counted else f"over {disk}" if person.bytes else "?",
        "; ".join(f"{version} on {where(hosts)}" for version, hosts in versions.items()) or "-",
        "; ".join(f"{first_few(names, _NAMED)} on {where(hosts)}" for names, hosts in drift.items()) or "-",
    ]

"""Which column of a roster a header means."""

import itertools
import re
from collections.abc import Iterable, Mapping

IGNORE = "ignore"
_HEADERS = {
    "user": "user username login loginname loginid userid userlogin account accountname gaspar netid unixname",
    "name": "name fullname realname displayname",
    "email": "email mail emailaddress",
    "uid": "uid uidnumber unixid",
    "groups": "groups group extragroups unixgroups",
    "key": "key keys sshkey sshkeys publickey sshpublickey publicsshkey pubkey sshpubkey",
    "shell": "shell loginshell",
    "sudo": "sudo admin sudoer",
    "expires": "expires expiry expiration expirydate expirationdate expireson enddate until validuntil",
    "status": "status state",
    "hosts": "hosts machines servers nodes",
    "formerly": "formerly formeruser formerusername renamedfrom",
    "handover": "handover handoverto",
    "timestamp": "timestamp completiontime submitted submittedat zeitstempel horodateur",
}
COLUMNS = tuple(_HEADERS)
_COLUMN_OF = {word: column for column, words in _HEADERS.items() for word in words.split()}
# Words of a form's question, the most telling first.
_HINTS = {"github": "key", "ssh": "key", "end": "expires", "leave": "expires", "root": "sudo"}


class Headers:
    def __init__(self, mapped: Mapping[str, str]) -> None:
        """`mapped` is the profile's `machine.columns`."""
        self._mapped = {_plain(header): column for header, column in mapped.items()}

    def column(self, header: str) -> str:
        """Empty for an unknown one."""
        if self._mapped and (column := self._mapped.get(_plain(header))):
            return column
        return _COLUMN_OF.get(re.sub(r"\(.*\)|[^a-z]", "", header.lower()), "")

    def columns(self, row: list[str]) -> list[str]:
        """A form's own Username is an e-mail address, so a mapped header goes before one that merely fits."""
        taken = {self._mapped[_plain(header)] for header in row if _plain(header) in self._mapped}
        return [
            self.column(header) if _plain(header) in self._mapped or self.column(header) not in taken else ""
            for header in row
        ]


def absent(mapped: Iterable[str], headers: Iterable[str]) -> list[str]:
    present = set(map(_plain, headers))
    return [header for header in mapped if _plain(header) not in present]


def suggestions(headers: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Lines for `machine.columns`."""
    guesses, used = [], set(taken)
    for header in headers:
        words = re.findall(r"[a-z]+", header.lower().replace("e-mail", "email"))
        pairs = map("".join, itertools.pairwise(words))
        found = [_HINTS.get(each) or _COLUMN_OF.get(each, "") for each in (*pairs, *words)]
        # "Name" is part of many a question about something else.
        ranked = sorted(filter(None, found), key=lambda column: (column != "key", column == "name"))
        if ranked and ranked[0] not in used:
            used.add(ranked[0])
            quoted = " ".join(header.split()).replace("'", "''")
            guesses.append(f"'{quoted}': {ranked[0]}")
    return guesses


def _plain(header: str) -> str:
    return re.sub(r"[\W_]", "", header.casefold())

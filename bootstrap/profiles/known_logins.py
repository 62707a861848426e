"""The programs that renew a login and whose makers offer a proof, so that a profile need not name one."""

import os
from typing import NamedTuple


class Known(NamedTuple):
    title: str = ""
    check: str = ""


KERBEROS = Known("Kerberos ticket", "klist -s")
_BY_PROGRAM = {
    "kinit": KERBEROS,
    "voms-proxy-init": Known("grid proxy", "voms-proxy-info -exists"),
    "grid-proxy-init": Known("grid proxy", "grid-proxy-info -exists"),
}


def of(renew: str) -> Known:
    """Only a single command is known, since one that goes on may use its ticket to get a certificate."""
    words = renew.split() if set(renew.strip()).isdisjoint(";&|\n") else []
    return _BY_PROGRAM.get(os.path.basename(words[0]), Known()) if words else Known()

"""What a member has applied on a machine, as their setup's record there tells it."""

import shlex

from msgspec import structs

from bootstrap.engine.session import Session
from bootstrap.resources.base import View
from bootstrap.resources.files.block import Block
from bootstrap.resources.files.link import Link
from bootstrap.results import Applied
from bootstrap.state import laptops
from bootstrap.transport import probe
from bootstrap.transport.host import HostLost
from bootstrap.transport.inside import Inside
from bootstrap.transport.queries import Entry

_MOST_FILES = 200


def of_member(session: Session, user: str, lines: list[str]) -> Applied | None:
    """Read the `record` and `account` lines of board.sh. It is None if the member has not set this lab up there."""
    pinned, hostname = session.setup.inputs.pinned, session.setup.host_facts.hostname
    records = [laptops.decoded(line.removeprefix("record ")) for line in lines if line.startswith("record ")]
    ours = [record for record in records if record.claims and record.lab in ("", pinned.profile.name)]
    if not ours:
        return None
    # The newest comes first. One that names another host is here because the two share the home.
    record = next((record for record in ours if record.host == hostname), ours[0])
    _, uid, gid, home = next(line for line in lines if line.startswith("account ")).split(" ", 3)
    drift = _drift(session, record, user, int(uid), int(gid), home)
    return Applied(
        session.host_label, record.version or None, bool(record.version) and record.version == pinned.version, drift
    )


def _drift(session: Session, record: laptops.Record, user: str, uid: int, gid: int, home: str) -> list[str]:
    """Compare as the member's own check would. The member has written the record, so it is also they who look."""
    assert session.host
    # Which groups they are in is the roster's matter.
    files = [
        each if isinstance(each, Link | Block) else structs.replace(each, group=None)
        for each in record.files[:_MOST_FILES]
    ]
    if not files:
        return []
    becoming = shlex.join(["setpriv", f"--reuid={uid}", f"--regid={gid}", "--init-groups", "sh", "-s"])
    member = Inside(session.host, f"cd / && exec {becoming}", login_shell=False)
    try:
        seen = probe.probe(member, (each.look() for each in files), lambda _: "")[0]
    except HostLost:
        seen = {}
    facts = structs.replace(session.setup.host_facts, user=user, uid=uid, gid=gid, home=home)
    view = View(seen, session.laptop, facts, session.setup.name, admin="")
    if not all(isinstance(seen.get(each.look()), Entry) for each in files):
        return ["(could not be looked at)"]
    return [each.id for each in files if each.compare(view).status not in ("ok", "warning")]

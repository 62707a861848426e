"""SELinux keeps sshd from reading keys in a home on NFS, until it is told that there are such homes."""

from bootstrap.resources.base import Finding, View, edited
from bootstrap.resources.machine.permanent import Permanent
from bootstrap.resources.machine.share import SHELL
from bootstrap.transport.queries import Ask
from bootstrap.writer import Item

BOOLEAN = "use_nfs_home_dirs"
MEND = f"setsebool -P {BOOLEAN} on"


def closed_homes(*users: str) -> Ask:
    """Of these users' homes, or else one's own, those in which sshd may not read."""
    return SHELL.ask("closed_homes", BOOLEAN, *users, touches="the homes")


class NfsHomes(Permanent, frozen=True, kw_only=True, tag="nfs_homes"):
    # A few members, whose homes stand for all.
    users: tuple[str, ...]

    def compare(self, view: View) -> Finding:
        if closed := view[self.query()].text.splitlines():
            return edited(f"SELinux keeps sshd from reading keys in {closed[0]}, which is on NFS", f"run `{MEND}`")
        return Finding("ok", "SELinux is not in the way")

    def item(self, view: View) -> Item:
        return self.as_item("selinux_boolean", name=BOOLEAN)

    def query(self) -> Ask:
        return closed_homes("root", *self.users)

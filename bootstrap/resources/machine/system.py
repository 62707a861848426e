"""A machine's packages, and the accounts that its roster lacks."""

from bootstrap.resources.base import Finding, Point, View, listing, missing, role_item
from bootstrap.resources.machine import account_list
from bootstrap.resources.machine.permanent import Permanent
from bootstrap.resources.machine.share import SHELL
from bootstrap.transport.queries import Ask, Query
from bootstrap.writer import Item
from bootstrap.writer.admin.account_files import FIRST_UID, LEFT, NOBODY, sudoers_path


class Packages(Permanent, frozen=True, kw_only=True, tag="packages"):
    apt: tuple[str, ...]
    dnf: tuple[str, ...]
    # They may come from a repository that apt has not read yet.
    refreshes: bool = False

    usual_route = "role"
    role = "packages"

    def compare(self, view: View) -> Finding:
        output = view[self.query()]
        if output.status:
            return view.by_hand(
                "the machine has neither dpkg nor rpm", f"Install its packages and add {self.id} to skip"
            )
        names = ", ".join(output.text.split())
        builder = ", and enable the CRB or PowerTools repository" if "epel-release" in output.text.split() else ""
        return (
            missing(f"install {names}{builder}", detail=f"not installed: {names}")
            if names
            else Finding("ok", "all are installed")
        )

    def item(self, view: View) -> Item:
        lacking = view[self.query()].text.split()
        return role_item(
            {"id": self.id}
            | ({"refresh": True} if self.refreshes else {})
            | {
                family: [name for name in names if name in lacking or not lacking]
                for family, names in (("apt", self.apt), ("dnf", self.dnf))
            }
        )

    def query(self) -> Ask:
        return SHELL.ask("lacking_packages", " ".join(self.apt), " ".join(self.dnf), touches="the packages")


class Unlisted(Permanent, frozen=True, kw_only=True, tag="unlisted"):
    """Accounts of the lab's group that the roster does not name."""

    group: str
    users: tuple[str, ...]
    lab: str = ""
    is_exclusive: bool = False

    def queries(self) -> list[Query]:
        return [account_list.LOCAL]

    def compare(self, view: View) -> Finding:
        known = account_list.read(view[account_list.LOCAL].text)
        people = [user for user, each in known.accounts.items() if FIRST_UID <= each.uid != NOBODY]
        members = {user for user in people if known.is_in(user, self.group)} | known.listed[self.group]
        members |= {user for user, grants in known.grants.items() if self.lab in grants}
        allowed = {user for line in known.allowed.get(self.lab, []) for user in line.split()[1:]}
        inside = (each for each in members if known.expiry.get(each) != LEFT and each not in known.denied)
        if names := sorted({each for each in inside if each in allowed or not allowed} - {"", *self.users}):
            next_step = "Add them to the roster, with the status 'left' to lock them out. Nobody is removed."
            if self.is_exclusive:
                next_step = "Since `exclusive` is yes, provision locks them out. To keep one, add them to the roster."
            points = [Point(user, f"{user} is in {self.group}, but not in the roster") for user in names]
            roots = [user for user in names if sudoers_path(self.lab, user) in known.sudo]
            points += [Point(f"sudo:{user}", f"{user} can still become root with sudo") for user in roots]
            return listing(points, next_step)
        return Finding("ok", f"everyone in {self.group} is in the roster")


def size(kilobytes: int) -> str:
    return (
        f"{kilobytes / 2**20:.1f} GB"
        if kilobytes >= 2**20
        else f"{kilobytes / 2**10:.0f} MB"
        if kilobytes >= 2**10
        else f"{kilobytes} kB"
    )

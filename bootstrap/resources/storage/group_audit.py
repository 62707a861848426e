"""Files in project space that count against the wrong quota. They are reported, and never changed."""

from bootstrap.formats import quoting
from bootstrap.resources.base import Finding, Point, Resource, View, listing
from bootstrap.resources.storage.cache_sizes import STORAGE
from bootstrap.transport.queries import Ask

DEPTH = 4


class GroupAudit(Resource, frozen=True, kw_only=True, tag="group_audit"):
    group: str

    has_claims = False

    def compare(self, view: View) -> Finding:
        path, group = quoting.sh(f"{self.path}/"), quoting.sh(self.group)
        faults = {
            "group": (f"not in the group {self.group}", f"chgrp -hR {group} {path}"),
            "setgid": ("without setgid", f"find {path} -type d -exec chmod g+s {{}} +"),
            "acl": ("with a default ACL that shuts the group out", f"setfacl -d -m g::rX,m::rwX {path}"),
        }
        found = [line.partition(" ")[::2] for line in view[self.query()].text.splitlines()]
        examples = {fault: name for fault, name in reversed(found) if fault in faults}
        if not examples:
            return Finding("ok", f"down to {DEPTH} levels, all is in the group {self.group}")
        points = (Point(fault, f"{name} is {faults[fault][0]}") for fault, name in sorted(examples.items()))
        advice = "Files outside the group count against your own tiny quota. To mend all of them, run on the host:"
        return listing(points, "\n".join([advice, *(f"  {faults[fault][1]}" for fault in sorted(examples))]))

    def query(self) -> Ask:
        return STORAGE.ask("wrong_groups", self.path, DEPTH, self.group, touches="the group's files")

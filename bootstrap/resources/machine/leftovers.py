"""What a member who has left still has on a machine. It is listed, and never deleted."""

import re
import shlex
from collections import Counter

from bootstrap.resources.base import Finding, View
from bootstrap.resources.machine.account_list import ACCESS
from bootstrap.resources.machine.permanent import Permanent
from bootstrap.resources.machine.system import size
from bootstrap.transport.queries import Ask

# For all who have left together, so that a lab's past does not slow its check.
_LIBRARY = f"{ACCESS.text}sizes_until=$(($(date +%s) + 5))\n"
_NAMED = 5


class Leftovers(Permanent, frozen=True, kw_only=True, tag="leftovers"):
    user: str
    folder: str = ""

    def query(self) -> Ask:
        return Ask(shlex.join(["leftovers", self.user, self.folder]), "the data of those who left", _LIBRARY)

    def compare(self, view: View) -> Finding:
        said = re.findall(r"(?m)^(data|process|crontab) (\d+|\?) (.*)$", view[self.query()].text)
        processes = [(int(amount), name) for kind, amount, name in said if kind == "process"]
        parts = []
        if processes:
            names = ", ".join(name for name, _ in Counter(name for _, name in processes).most_common(_NAMED))
            memory = size(sum(amount for amount, _ in processes))
            parts.append(f"{len(processes)} running process{'es' * (len(processes) > 1)} ({names}; {memory} of memory)")
        jobs = [(int(amount), path) for kind, amount, path in said if kind == "crontab" and amount != "0"]
        parts += [f"a crontab with {count} job{'s' * (count > 1)} ({path})" for count, path in jobs]
        data = [(amount, path) for kind, amount, path in said if kind == "data"]
        parts += [f"{path} ({'too large to count now' if each == '?' else size(int(each))})" for each, path in data]
        detail = f"{self.user} still has {'; '.join(parts)}" if parts else f"{self.user} has nothing here"
        commands = [f"  pkill -u {self.user}"] * bool(processes) + [f"  crontab -r -u {self.user}"] * bool(jobs)
        if not commands:
            return Finding("ok", detail)
        return Finding("warning", detail, "\n".join(["If nobody needs their work to go on, run as root:", *commands]))

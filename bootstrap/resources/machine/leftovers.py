"""What a member who has left still has on a machine. It is listed, and never deleted."""

import re
import shlex
from collections import Counter

from bootstrap.resources.base import Finding, View
from bootstrap.resources.machine.account_list import ACCESS
from bootstrap.resources.machine.permanent import Permanent
from bootstrap.resources.machine.system import size
from bootstrap.transport.queries import Ask
from bootstrap.writer.admin.account_files import SET_ASIDE

# For all who have left together, so that a lab's past does not slow its check.
_LIBRARY = f"{ACCESS.text}sizes_until=$(($(date +%s) + 5))\n"
_NAMED = 5


class Leftovers(Permanent, frozen=True, kw_only=True, tag="leftovers"):
    user: str
    folder: str = ""

    def query(self) -> Ask:
        return Ask(shlex.join(["leftovers", self.user, self.folder, SET_ASIDE]), "the data of those who left", _LIBRARY)

    def compare(self, view: View) -> Finding:
        said = re.findall(r"(?m)^(data|process|aside) (\d+|\?) (.*)$", view[self.query()].text)
        processes = [(int(amount), name) for kind, amount, name in said if kind == "process"]
        parts = []
        if processes:
            names = ", ".join(name for name, _ in Counter(name for _, name in processes).most_common(_NAMED))
            memory = size(sum(amount for amount, _ in processes))
            parts.append(f"{len(processes)} running process{'es' * (len(processes) > 1)} ({names}; {memory} of memory)")
        if any(kind == "aside" for kind, _, _ in said):
            parts.append(f"scheduled work, which is set aside in {SET_ASIDE}/{self.user}")
        data = [(amount, path) for kind, amount, path in said if kind == "data"]
        parts += [f"{path} ({'not counted' if each == '?' else size(int(each))})" for each, path in data]
        detail = f"{self.user} still has {'; '.join(parts)}" if parts else f"{self.user} has nothing here"
        if not processes:
            return Finding("ok", detail)
        return Finding("warning", detail, f"If nobody needs their work to go on, run as root:\n  pkill -u {self.user}")

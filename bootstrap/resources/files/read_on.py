"""The lines by which a start-up file that labstrap makes goes on to the one that it would hide."""

import os
import re

from bootstrap.resources.base import Finding, View
from bootstrap.resources.files.block import Block
from bootstrap.transport.queries import Look, Query

_OUR_BLOCKS = re.compile(rb"(?ms)^\S+ >>> labstrap .*?^\S+ <<< labstrap [^\n]*")


class ReadOn(Block, frozen=True, kw_only=True, tag="read_on"):
    """A file of the member's own making is left as it is, since its author has decided what it reads."""

    # The names of the files beside it that the shell reads only where this one is missing.
    hidden: tuple[str, ...]

    def queries(self) -> list[Query]:
        return [self.look(), *self._hidden()]

    def compare(self, view: View) -> Finding:
        is_theirs = _OUR_BLOCKS.sub(b"", view[self.look()].content).strip() and self.label not in view.added
        if is_theirs or all(view[each].absent for each in self._hidden()):
            return Finding("ok", "labstrap hides no start-up file of yours")
        return super().compare(view)

    def _hidden(self) -> list[Look]:
        return [Look(os.path.join(os.path.dirname(self.path), name)) for name in self.hidden]

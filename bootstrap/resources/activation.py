"""The proof that one command activates the environment in a fresh login."""

import re
from typing import ClassVar

from bootstrap import locations
from bootstrap.formats import quoting
from bootstrap.resources.base import Finding, Resource, View
from bootstrap.transport.queries import Ask, Query

_REPORT = "/bin/sh -c 'echo; echo labstrap-python=`command -v python`; echo labstrap-path=`printenv PYTHONPATH`'"


class Activation(Resource, frozen=True, kw_only=True, tag="activation"):
    shell: str
    command: str
    python: str

    derived: ClassVar[bool] = True

    def queries(self) -> list[Query]:
        return [self._trial()]

    def compare(self, view: View) -> Finding:
        said = view[self._trial()].text
        found = re.search(r"^labstrap-python=(.*)$", said, re.MULTILINE)
        if found and found[1] == self.python:
            searched = "".join(re.findall(r"(?m)^labstrap-path=(.*)$", said)).split(":")
            if own := [each for each in searched if locations.lies_in(each, view.host.home)]:
                detail = f"PYTHONPATH names {own[0]}, whose packages are imported instead of the environment's"
                return Finding("warning", detail, "Unless you want that, take it out of your start-up files.")
            return Finding("ok", f"`{self.command}` works in a fresh login")
        error = re.search(r"(?im)^.*(error|not found|unknown).*$", said)
        outcome = error[0].strip() if error else f"python is {found[1] if found and found[1] else 'not found'}"
        next_step = f"Log in, run `{self.command}`, and look for a start-up file that resets PATH or MODULEPATH."
        return Finding("drift", f"`{self.command}` fails in a fresh login: {outcome}", next_step, "failed")

    def claims(self) -> dict[str, object]:
        return {}

    def _trial(self) -> Ask:
        # On stdin, because tcsh takes no other flag beside -l. `module` must run in the shell that then looks.
        commands = quoting.sh(f"{self.command}\n{_REPORT}\nexit")
        clean = 'env -i HOME="$HOME" USER="$USER" LOGNAME="$USER" TERM=dumb PATH=/usr/local/bin:/usr/bin:/bin'
        shell = quoting.sh(self.shell)
        return Ask(f"printf '%s\\n' {commands} | {clean} SHELL={shell} {shell} -l", touches="a login shell")

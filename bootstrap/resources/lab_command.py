"""A profile's `run`: a command that is run only while its proof fails."""

import shlex
from typing import Self

from bootstrap.resources.base import Commands, Finding, Reversal, Trace, View, missing
from bootstrap.resources.command import Command
from bootstrap.resources.files import paths
from bootstrap.transport.login_shell import in_login_shell
from bootstrap.transport.queries import Ask, Look, Query
from bootstrap.writer import digest

_UNDO_SECONDS = 3600


class LabCommand(Command, frozen=True, kw_only=True, tag="run"):
    """`path` is what it creates, if that is part of its proof."""

    text: str
    check: str = ""
    undo_text: str = ""
    folder: str
    in_job: bool = False
    # Lines that enter the member's environment.
    preparation: str = ""
    # A file that is there from the command's start until it has succeeded, since half a download exists too.
    mark: str

    usual_route = "script"

    def commands(self) -> Commands:
        where = " in a job" if self.in_job else ""
        proof = " and ".join(["it exists"] * bool(self.path) + ["its check succeeds"] * bool(self.check))
        texts = {"": self.text, "to check it": self.check, "to undo it": self.undo_text}
        return Commands(f"run this{where}, unless {proof}", {key: text for key, text in texts.items() if text})

    def queries(self) -> list[Query]:
        return [Look(self.mark), *([self.look()] if self.path else []), *([self._check()] if self.check else [])]

    def compare(self, view: View) -> Finding:
        if self.path and view[self.look()].kind == "unreadable":
            return paths.unreadable(self, view, view[self.look()])
        if failure := self._failure(view):
            return missing(f"run this{' in a job' if self.in_job else ''}", self.commands().lines(), failure)
        return Finding("ok", "its check succeeds" if self.check else "it is there")

    def script(self) -> str:
        """For a login shell of bash."""
        mark = shlex.quote(self.mark)
        return f'mkdir -p "$(dirname {mark})" && : >{mark} || exit\n({self._prepared(self.text)}) && rm -f {mark}'

    def trace(self, view: View) -> Trace:
        is_unfinished = not view[Look(self.mark)].absent
        return Trace(kind=view[self.look()].kind if self.path else "absent", added=["unfinished"] * is_unfinished)

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        if view[self.look()].absent if self.path else view[self._check()].status and view[Look(self.mark)].absent:
            return None
        if trace.kind != "absent":
            return Reversal("it was there before labstrap ran the command")
        if previous:
            return Reversal("that run only repaired it, and the profile's undo would take all of it")
        if not self.undo_text:
            return Reversal("the profile has no command to undo it")
        path, mark = shlex.quote(self.path), shlex.quote(self.mark)
        # An earlier version of the command may have the same undo.
        is_gone = f"[ ! -e {path} ] && [ ! -L {path} ]" if self.path else "false"
        script = self._in_shell(f"{{ {is_gone} || ({self._prepared(self.undo_text)}); }} && rm -f {mark}")
        return Reversal(f"run: {self.undo_text}", self.as_item("script", script=script, seconds=_UNDO_SECONDS))

    def signature(self) -> object:
        return self.text, self.check

    def identity(self) -> tuple[str, ...]:
        return self.place, type(self).__name__, self.id

    def claims(self) -> dict[str, object]:
        """A command with another proof, and the same text or undo, still wants what this one made."""
        texts = [f"{self.folder}\n{each}" for each in (self.text, self.undo_text) if each]
        return {f"run:{digest(each.encode())[:16]}": True for each in (f"{self.path} {self.check}", *texts)}

    def _failure(self, view: View) -> str:
        if self.path and view[self.look()].absent:
            return "it is missing"
        if self.check and (said := view[self._check()]).status:
            words = said.text.strip().rpartition("\n")[2][:200]
            return f"its check fails{f': {words}' if words else ''}"
        if not view[Look(self.mark)].absent:
            return f"its command did not finish. If you have finished it by hand, run: rm {shlex.quote(self.mark)}"
        return ""

    def _check(self) -> Ask:
        return Ask(self._in_shell(self._prepared(self.check)), touches=f"the check of {self.id}")

    def _prepared(self, text: str) -> str:
        """A shell of its own, so that the first line that fails ends it."""
        entering = f"{self.preparation}\ncd {shlex.quote(self.folder)} || exit"
        return f"\n{entering}\nbash -e -o pipefail -c {shlex.quote(text)} </dev/null\n"

    def _in_shell(self, script: str) -> str:
        return in_login_shell(script) if self.place == "remote" else script

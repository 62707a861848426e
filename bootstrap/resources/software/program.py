"""A program, found or else installed into the user's own bin folder."""

from typing import Self

from bootstrap.formats import quoting
from bootstrap.resources.base import Finding, Reversal, Trace, View, edited, missing
from bootstrap.resources.command import BIN, DISPLACE, PATH, Command
from bootstrap.resources.files import built
from bootstrap.resources.files.block import Block
from bootstrap.transport.queries import Ask, Query
from bootstrap.transport.shell_library import Library
from bootstrap.writer import Item

_SHELL = Library(__file__, DISPLACE, "software.sh")

_SEARCH = """for name in {names}; do
  found=$(command -v "$name") && [ -f "$found" ] && [ -x "$found" ] && [ -s "$found" ] && echo "$found"
done
exit 0"""


class Program(Command, frozen=True, kw_only=True, tag="program"):
    # Any one of them will do.
    names: tuple[str, ...]
    how: str = ""
    urls: tuple[str, ...] = ()
    sha256: str = ""
    checksum_urls: tuple[str, ...] = ()
    # Where it lies in an archive. By default it is found by its name.
    inner_path: str = ""

    def queries(self) -> list[Query]:
        return [self.look(), self._search()]

    def compare(self, view: View) -> Finding:
        if found := view[self._search()].text.strip():
            return Finding("ok", f"found at {found.splitlines()[0]}")
        detail = f"{' or '.join(self.names)} was not found"
        is_ours = view[self.look()].target.startswith("../share/labstrap/programs/")
        if self.urls and not is_ours and (finding := built.broken_link(self, view)):
            return finding
        if self._is_taken(view):
            detail = f"{self.shown(view)} is not a program that can run"
        if not self.urls:
            return view.by_hand(detail, self.how or f"Install {self.names[0]}")
        check = "checking its SHA-256" if self.sha256 or self.checksum_urls else "which has no published checksum"
        action = f"download {self.urls[0]}, {check}"
        if self._is_taken(view) and view.settled is None:
            return view.by_hand(detail, "Correct or rename it")
        if self._is_taken(view):
            return edited(detail, f"rename it to *.displaced, and {action}")
        return missing(action, detail=detail)

    def item(self, view: View) -> Item:
        lists = ("\n".join(each) for each in (self.urls, self.checksum_urls))
        displace = "yes" if self._is_taken(view) else ""
        script = _SHELL.script("install_program", self.path, self.sha256, *lists, displace, self.inner_path)
        return self.as_item("script", script=script, seconds=900)

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        return None if view[self.look()].absent else Reversal("programs are never uninstalled")

    def _is_taken(self, view: View) -> bool:
        return view[self.look()].kind not in ("absent", "unreadable")

    def _search(self) -> Ask:
        return Ask(f"{PATH}\n{_SEARCH.format(names=' '.join(map(quoting.sh, (*self.names, self.path))))}")


class PathBlock(Block, frozen=True, kw_only=True, tag="path_block"):
    """Puts the user's bin folder on PATH, if one of these programs is, or will be, only there."""

    programs: tuple[str, ...]

    def queries(self) -> list[Query]:
        return [self.look(), self._off_path()]

    def compare(self, view: View) -> Finding:
        # Once it was found needless, a timer's bare PATH must not say otherwise.
        is_needed = self.label in view.added or (view[self._off_path()].text and not (view.settled and view.only_looks))
        return super().compare(view) if is_needed else Finding("ok", "PATH needs no change")

    def _off_path(self) -> Ask:
        has_bin = f'case :$PATH: in *":$HOME/{BIN}:"*) exit 0 ;; esac'
        names = " ".join(map(quoting.sh, self.programs))
        return Ask(
            f"{has_bin}\nPATH=$PATH:/usr/local/bin:/opt/homebrew/bin\n"
            f"for name in {names}; do command -v $name >/dev/null || echo $name; done"
        )

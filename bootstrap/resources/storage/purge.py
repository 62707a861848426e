"""A warning of files that a scratch purge will delete. It only looks: refreshing timestamps is abuse."""

import os

from bootstrap.resources.base import Finding, Point, Resource, View, listing
from bootstrap.transport.login_shell import in_login_shell
from bootstrap.transport.queries import Ask
from bootstrap.transport.shell_library import Library

_NOTICE_DAYS = 5
_SEARCH_SECONDS = 8
_TIMED_OUT = "124"
_SHELL = Library(__file__, "purge.sh")


class PurgeWatch(Resource, frozen=True, kw_only=True, tag="purge_watch"):
    days: int
    by: tuple[str, ...]
    list_file: str = ""

    has_claims = False

    def compare(self, view: View) -> Finding:
        how, *rest = view[self.query()].text.splitlines() or [""]
        environments = [line.removeprefix("environment ") for line in rest if line.startswith("environment ")]
        files, status = [line for line in rest[:-1] if not line.startswith("environment ")], "".join(rest[-1:])
        if how == "none":
            return Finding("ok", "you have no scratch folder yet")
        if how not in ("listed", "found") or (how == "listed" and status != "0"):
            return Finding("unknown", f"cannot look at scratch: {' '.join(files) or how}", "Try again later.")
        if files:
            count = f"{len(files):,}{' or more' if len(files) == 1000 else ''}"
            where = f"are listed in {self.list_file}" if how == "listed" else f"are near the {self.days}-day purge"
            next_step = (
                "Copy what you need to project space. Do not touch their timestamps: the site treats that as abuse."
            )
            points = [Point("files", f"{count} scratch file(s) {where}, such as {files[0]}", next=next_step)]
            remedy = f"Make it again where nothing is purged. `labstrap sync {view.setup}` does so for a project."
            points += [
                Point(f"environment:{path}", f"the purge will break the Python environment {path}", next=remedy)
                for path in environments
            ]
            return listing(points)
        if status == _TIMED_OUT:
            detail = f"scratch has too many files to look through in {_SEARCH_SECONDS} seconds"
            return Finding("warning", detail, f"Files there are deleted after {self.days} days; keep copies elsewhere.")
        return Finding("ok", "no scratch file is due for the purge")

    def query(self) -> Ask:
        minutes = max(self.days - _NOTICE_DAYS, 0) * 24 * 60
        tests = (word for stamp in self.by for word in (f"-{stamp[0]}min", f"+{minutes}"))
        script = _SHELL.script("doomed", os.path.dirname(self.list_file), self.list_file, _SEARCH_SECONDS, *tests)
        return Ask(in_login_shell(script), touches="scratch")

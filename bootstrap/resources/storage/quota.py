"""A quota tool, and what it says."""

from typing import Literal

from msgspec import Struct

from bootstrap.formats import quotas, quoting
from bootstrap.formats.quotas import Usage
from bootstrap.resources.base import Commands, Finding, Gauge, Point, Resource, View, listing
from bootstrap.transport.login_shell import in_login_shell
from bootstrap.transport.queries import Ask, Output, Query
from bootstrap.writer import digest

NEARLY_FULL = 0.9
# Goes to the folder that a path will be made in.
NEAREST_FOLDER = (
    'folder={path}\nwhile [ ! -d "${{folder:-/}}" ]; do folder=${{folder%/*}}; done\ncd "${{folder:-/}}" || exit\n'
)
DF = "df -Pk . && df -Pi . 2>/dev/null; :"
_COMMANDS = {
    "diskusage_report": "diskusage_report",
    "lquota": "lquota {path}",
    "quota": "quota",
    "lfs": 'lfs quota -u "$(id -un)" {path}',
    "hc": "hc quotas -o json",
}


class Meter(Struct, frozen=True, omit_defaults=True):
    tool: str
    path: str = ""
    # For a tool that only the profile knows.
    command: str = ""
    pattern: str = ""
    unit: Literal["bytes", "files", "hours"] = "bytes"

    def query(self) -> Ask:
        if self.command:
            return Ask(in_login_shell(f"export LC_ALL=C\n{self.command}"), touches=f"the tool {self.command}")
        path = quoting.sh(self.path) if self.path else ""
        if self.tool == "df":
            return Ask(NEAREST_FOLDER.format(path=path) + DF, touches=self.path)
        command = "export LC_ALL=C; " + _COMMANDS[self.tool].format(path=path)
        script = f"if command -v {self.tool} >/dev/null; then {command}; else {in_login_shell(command)}; fi"
        # A site's own tool may need what a login shell sets up, but that costs a twentieth of a second.
        return Ask(
            script if self.tool == "quota" else in_login_shell(command), touches=f"the tool {self.tool} {self.path}"
        )

    def read(self, view: View) -> list[Usage]:
        """Raises ValueError if the tool did not answer, or cannot be understood."""
        said = view.seen.get(self.query())
        if not isinstance(said, Output):
            raise ValueError("it did not answer")
        if self.command:
            return quotas.by_pattern(said.text, self.pattern, self.unit, self.path or "your storage")
        # With no quotas on any file system, `quota` has nothing to say.
        return [] if self.tool == "quota" and not said.text.strip() else quotas.PARSERS[self.tool](said.text)


class Quota(Resource, frozen=True, kw_only=True, tag="quota"):
    meter: Meter

    has_claims = False

    def commands(self) -> Commands | None:
        return Commands("run this at each check", {"": self.meter.command}) if self.meter.command else None

    def queries(self) -> list[Query]:
        return [self.meter.query()]

    def compare(self, view: View) -> Finding:
        tool = self.meter.tool
        look = f"Run {tool} on the host to see for yourself; to stop looking: {view.again} --set skip={self.id}"
        try:
            every = self.meter.read(view)
        except ValueError as error:
            return Finding("unknown", f"cannot read what {tool} says: {str(error)[:200]}", look)
        usages = sorted((each for each in every if each.limit or each.share), key=lambda each: -each.share)
        gauges = [
            Gauge(f"{each.area} {each.group}".strip(), each.unit, each.used, each.limit, each.share, str(each))
            for each in usages
        ]
        points = [
            Point(f"{each.area}:{each.unit}", each.text, level=int(each.share >= 1))
            for each in gauges
            if each.share >= NEARLY_FULL
        ]
        next_step = f"If you keep files there, ask {view.admin}. {look}"
        if points:
            is_time = gauges[0].unit == "hours"
            next_step = f"Ask {view.admin} for more." if is_time else "Make room, as writing fails at the limit."
        points += [
            Point(
                f"unread:{digest(each.problem.encode())[:6]}",
                f"one quota is not watched, since {tool} says: {each.problem}",
            )
            for each in every
            if each.problem
        ]
        if points:
            return listing(points, next_step, gauges)
        return Finding("ok", str(usages[0]) if usages else f"{tool} reports no limit", usage=gauges)

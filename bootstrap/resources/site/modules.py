"""The site's modules that a setup loads."""

import re

from bootstrap.resources.base import Finding, Point, Resource, View, listing
from bootstrap.resources.site import nearest
from bootstrap.resources.site.nearest import Use
from bootstrap.transport.login_shell import in_login_shell
from bootstrap.transport.queries import Ask
from bootstrap.transport.shell_library import Library

_SHELL = Library(__file__, "modules.sh")


class SiteModules(Resource, frozen=True, kw_only=True, tag="site_modules"):
    # In the order in which they are loaded.
    uses: tuple[Use, ...]
    # Those that only a job loads, which a compute node may have although this one does not.
    of_jobs: tuple[str, ...] = ()
    # The lines that add the member's and the lab's own module folders.
    preparation: str = ""

    has_claims = False

    def query(self) -> Ask:
        script = _SHELL.script("first_failure", *(use.name for use in self.uses))
        return Ask(in_login_shell(f"{self.preparation}\n{script}"), touches="the modules")

    def compare(self, view: View) -> Finding:
        failed, *listed = view[self.query()].text.splitlines() or [""]
        use = next((use for use in self.uses if failed == f"failed {use.name}"), None)
        names = (re.sub(r"\(.*| <.*", "", line).strip() for line in listed)
        offered = {name for name in names if re.fullmatch(r"\w[\w.+/-]*(?<!/)", name)}
        if use is None:
            return Finding("ok", f"the site has {', '.join(use.name for use in self.uses)}")
        if any(f"{name}/".startswith(f"{use.name}/") for name in offered):
            return Finding("skipped", f"the site has {use.name}, but it does not load, so the rest was not tried")
        successor = nearest.nearest(use.name, offered)
        together = (successor if each == use else each.name for each in self.uses if each.answer == use.answer)
        point = Point(
            use.name,
            f"the site has no module {use.name}{nearest.offer(use.name, offered)}",
            "warning" if use.name in self.of_jobs else "drift",
            next=nearest.advice(view, use, ",".join(together) if successor else ""),
        )
        return listing([point])

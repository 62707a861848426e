"""`clean`: finding what can go, and deleting it."""

import posixpath
import shlex

from bootstrap.engine.job_host import JobHost
from bootstrap.errors import Stopped
from bootstrap.formats.wording import last_lines
from bootstrap.projects import space, tidying
from bootstrap.projects.retiring import Retirement
from bootstrap.projects.space import Item, Survey, Wishes

_SECONDS = 3600


class Cleaning:
    def __init__(self, host: JobHost, wishes: Wishes) -> None:
        self._host, self._wishes = host, wishes
        self._retirement = Retirement(host, wishes.project) if wishes.project else None

    def plan(self, dry_run: bool) -> list[Item]:
        """List what takes space, with its size. Side folders that no job needs are first folded back, as always."""
        host = self._host
        host.session.dialogue.progress("Looking at your files")
        if not dry_run:
            tidying.after_listing(host, host.list_jobs(with_past=False))
        code = list(self._retirement.look(may_tidy=not dry_run)) if self._retirement else []
        items = [*code, *self._survey().items()]
        host.session.dialogue.progress("Measuring your files, for two minutes at most")
        space.measure(host, items)
        # An empty folder is no news, and neither is one whose whole content is listed by itself.
        return [item for item in items if item.is_freed or item.size != 0]

    def carry_out(self, items: list[Item]) -> None:
        """Delete what the plan frees. An item that has come into use since the preview is changed to stay."""
        now = {(each.kind, each.path): each for each in self._survey().items() if each.is_freed}
        if self._retirement:
            self._retirement.remove_code([file for item in items if item.kind == "code" for file in item.parts])
        for item in (each for each in items if each.is_freed and each.kind != "code"):
            if still := now.get((item.kind, item.path)):
                item.parts = sorted({*item.parts} & {*still.parts})
                self._delete(item)
            else:
                item.is_freed, item.about = False, f"{item.about}; it has come into use, or gone, since the preview"
        if self._retirement:
            self._retirement.forget()

    def _survey(self) -> Survey:
        survey = Survey(self._host, self._wishes)
        if self._retirement:
            self._retirement.require_unused(survey)
        return survey

    def _delete(self, item: Item) -> None:
        session, feed = self._host.session, None
        session.dialogue.progress(f"Deleting {item.path}")
        if item.kind == "records":
            script, feed = "discard_records", "".join(f"{key}\n" for key in item.parts).encode()
        elif item.kind == "environment":
            script = shlex.join(["discard_environment", item.path])
            if session.answers.scheduler.in_pods:
                kernel = posixpath.basename(item.path).removeprefix("project-").partition("+")[0].lower()
                script += f" && {shlex.join(['discard_kernel', item.path, kernel])}"
        else:
            script = shlex.join(["discard", item.path])
        if (reply := self._host.shell.run(script, _SECONDS, feed)).status:
            next_step = "Mend that, and run the command again, which goes on from here."
            raise Stopped(f"{item.path} could not be deleted:", *last_lines(reply.err, 3), next_step=next_step)

"""A first day, step by step: the login, setup, a tiny job, check and remove."""

import contextlib
import time
from collections.abc import Callable

from msgspec import structs

from bootstrap import interrupts, schedulers
from bootstrap.dialogue import Dialogue
from bootstrap.engine import check, first_login, undo
from bootstrap.engine.builds import clones
from bootstrap.engine.hosts import Hosts
from bootstrap.engine.member_run import MemberRun
from bootstrap.engine.session import Session
from bootstrap.engine.submission import Submission
from bootstrap.engine.wanted import EVERY_FEATURE
from bootstrap.errors import Refusal
from bootstrap.features import lookups, python, ssh
from bootstrap.features.throwaway import Throwaway
from bootstrap.jobs import selftest
from bootstrap.login.unreachable import Unreachable
from bootstrap.rehearsal import casting
from bootstrap.rehearsal.casting import Order
from bootstrap.rehearsal.newcomer import Newcomer
from bootstrap.rehearsal.stage import HostStage, empty_laptop_home
from bootstrap.resources.base import LEFT_OUT, Finding, Point, Status, listing, on_host
from bootstrap.resources.notice import Notice
from bootstrap.results import LOGIN, Report, Result
from bootstrap.schedulers import job_limits
from bootstrap.schedulers.request import Request
from bootstrap.state.lock import Lock
from bootstrap.transport.host import HostLost

_STEPS = {
    LOGIN: "Log in",
    "test.setup": "Set up an empty account",
    "test.job": "Run a tiny job in the environment",
    "test.check": "Check it",
    "test.remove": "Take it all back",
    "test.clean": "Delete the throwaway folders",
}
_READ_FIRST = "Read them, then add --run-commands."
_BY_EXIT_CODE: dict[int, Status] = {3: "unknown", 4: "waiting"}
# For a member it is a warning, since they can go round it. For the next newcomer, the profile is wrong.
_STALE = ("jobs.site", "modules.site")


def rehearse(order: Order, dialogue: Dialogue, is_unattended: bool) -> Report:
    return _Rehearsal(order, dialogue, is_unattended).run()


class _Rehearsal:
    _newcomer: Newcomer
    _throwaway: Throwaway | None = None

    def __init__(self, order: Order, dialogue: Dialogue, is_unattended: bool) -> None:
        self._order, self._dialogue, self._is_unattended = order, dialogue, is_unattended
        draft, self._flags = casting.tester(order)
        self._tester = Session(draft.finish(), dialogue, "remote")
        self._results: dict[str, Result] = {}
        # By the id of a feature, a resource or a step, why it was not rehearsed.
        self._left_out: dict[str, str] = {}
        self._laptop_home = ""

    def run(self) -> Report:
        tester = self._tester
        try:
            if self._step(LOGIN, self._log_in):
                with interrupts.terminating_alike():
                    self._on_stage()
        finally:
            tester.access.close(keep_open=False, keep_folders=False)
        failed = next((name for name, result in self._results.items() if result.is_open), None)
        not_reached = Finding("skipped", f"it needs {failed}", blocked_by=failed)
        steps = [self._results.get(name) or self._result(name, not_reached) for name in _STEPS]
        rest = [self._result(name, Finding("skipped", why, fault=LEFT_OUT)) for name, why in self._left_out.items()]
        return Report(setup=tester.setup.name, results=[*steps, *rest], source=self._order.profile, is_rehearsal=True)

    def _on_stage(self) -> None:
        assert self._tester.host
        stage = HostStage(self._tester.host)
        try:
            with empty_laptop_home() as self._laptop_home:
                if self._step("test.setup", lambda: self._set_up(stage)):
                    self._step("test.job", self._job)
                    self._step("test.check", self._check)
                    self._step("test.remove", self._remove)
        finally:
            with interrupts.ignored():
                self._step("test.clean", lambda: self._clean(stage))

    def _step(self, name: str, work: Callable[[], Finding]) -> bool:
        """Do a step and note its result. Returns whether the next can follow."""
        # The terminal may be gone, and the clean-up must happen all the same.
        with contextlib.suppress(OSError):
            self._dialogue.progress(_STEPS[name])
        began = time.monotonic()
        try:
            finding = work()
        except Unreachable as obstacle:
            finding = obstacle.finding
        except HostLost as error:
            finding = Finding("unknown", f"lost the host: {error}", "Try again.")
        except Refusal as refusal:
            finding = Finding(_BY_EXIT_CODE.get(refusal.exit_code, "drift"), "\n".join(refusal.problems), self._again())
        self._results[name] = structs.replace(self._result(name, finding), seconds=round(time.monotonic() - began, 1))
        return finding.status in ("ok", "warning")

    def _log_in(self) -> Finding:
        tester = self._tester
        if self._order.runs_commands and (commands := ssh.login_commands(tester.context())):
            tester.setup.confirmed = [*tester.setup.confirmed, commands.commands().stamp]
        if tester.lacks_login():
            rule = tester.answers.profile.unattended.no_logins
            why = rule or ("A login there may ask for a second factor." if tester.answers.has_second_factor else "")
            if why and self._is_unattended:
                return structs.replace(tester.login_finding, detail=f"no connection is open. {why}")
            if not ssh.may_log_in(tester.context()):
                return Finding("waiting", "the profile's login runs commands", _READ_FIRST)
            first_login.log_in(tester, leave_no_trace=True)
        return tester.login_finding

    def _set_up(self, stage: HostStage) -> Finding:
        reasons = dict(casting.left_out(self._tester))
        self._left_out |= {name: why for name, why in reasons.items() if why}
        if not self._tester.answers.is_local:
            self._left_out["ssh.key_login"] = (
                "the new key is installed only in the throwaway home, where sshd never looks"
            )
        skip = [name for name in reasons if name.partition(".")[0] in EVERY_FEATURE]
        setup = casting.newcomer(self._tester, self._flags, skip)
        with interrupts.deferred():
            self._throwaway, host = stage.begin()
        newcomer = Newcomer(setup, self._dialogue, stage, self._throwaway, host, self._order.runs_commands)
        self._newcomer = newcomer
        newcomer.answers.require_valid()
        context = newcomer.context()
        unseen = [each.id for each in lookups.resources(context) if not context.has_confirmed(each.commands())]
        if unseen and not self._order.runs_commands:
            detail = f"the profile finds answers with commands that you have not confirmed: {', '.join(unseen)}"
            return Finding("waiting", detail, _READ_FIRST)
        results = MemberRun(newcomer, None, []).run(Lock(setup.name)).results
        if newcomer.context().member_folder:
            self._left_out["home.share"] = (
                "its folder was made inside yours, so whether a newcomer may make one is open"
            )
        return self._verdict(results, f"{sum(result.changed for result in results)} changes were made")

    def _job(self) -> Finding:
        newcomer = self._newcomer
        context = newcomer.context()
        if context.answers.scheduler.in_pods:
            return Finding("skipped", "a pod would use your real folder and login", fault=LEFT_OUT)
        if python.ENVIRONMENT in self._left_out:
            return Finding("skipped", "it needs the environment, which was left out", fault=LEFT_OUT)
        minutes, gpus = job_limits.smallest_test(context)
        request = Request("labstrap-test", minutes, gpus=gpus, mail=False, is_test=True)
        variable = context.profile.jobs.submit_from
        folder = context.path(newcomer.run_on_host(f'printf %s "${variable}"').text) if variable else ""
        folder = folder or context.work_folder
        if not newcomer.may_write(folder, "remote"):
            return Finding("skipped", f"it would write in {folder}, which is not yours alone", fault=LEFT_OUT)
        job = selftest.run(Submission(newcomer, schedulers.of(context, request)), folder, self._order.minutes)
        return Finding("ok", f"it ran on {job.node}" + (f", in {job.environment}" if python.env_path(context) else ""))

    def _check(self) -> Finding:
        results = check.of_hosts(Hosts(self._newcomer)).results
        in_order = sum(result.status == "ok" for result in results)
        # The setup has named the warnings.
        return self._verdict([result for result in results if result.status != "warning"], f"{in_order} are in order")

    def _remove(self) -> Finding:
        name = self._newcomer.setup.name
        results = undo.remove(Hosts(self._newcomer), Lock(name), dry_run=False, forget=False).results
        taken_back = sum(result.status == "ok" for result in results)
        # What stays on purpose, such as the key, is a warning.
        return self._verdict([result for result in results if result.status != "warning"], f"{taken_back} are gone")

    def _clean(self, stage: HostStage) -> Finding:
        try:
            left = stage.clear_away()
        except HostLost as error:
            advice = "A test that is run a day from now deletes them."
            self._dialogue.say(f"The throwaway folders are still on the host. {advice}")
            return Finding("unknown", f"they are still there, since the host was lost: {error}", advice)
        if left:
            return Finding("drift", f"these could not be deleted: {', '.join(left)}", "Delete them on the host.")
        return Finding("ok", "nothing is left")

    def _verdict(self, results: list[Result], if_fine: str) -> Finding:
        """Sum up a command's results. What waits for a login that only a person can make counts as left out."""
        personal = {each.id: each.detail for each in results if each.status == "waiting" and _is_personal(each)}
        points = []
        for result in results:
            if result.fault == LEFT_OUT:
                self._left_out[result.id] = result.detail
            elif result.id in personal and not result.blocked_by:
                self._left_out[result.id] = f"a person has to log in for it: {result.detail}"
            elif result.blocked_by in personal:
                self._left_out[result.id] = f"it needs {result.blocked_by}"
            else:
                points += [
                    Point(
                        point.id,
                        f"{result.id}: {point.detail}",
                        "drift" if result.id in _STALE else point.status,
                        level=point.level,
                    )
                    for point in result.itemised()
                    if not point.accepted
                ]
        if not points:
            return Finding("ok", if_fine)
        return listing(points, self._again() if any(point.status != "warning" for point in points) else "")

    def _again(self) -> str:
        return f"Correct the profile, or have the site mended. Then run: labstrap profile test {self._order.profile}"

    def _result(self, name: str, finding: Finding) -> Result:
        def shown(text: str) -> str:
            text = self._throwaway.as_for_a_member(text) if self._throwaway and name != "test.clean" else text
            return text.replace(self._laptop_home, "~") if self._laptop_home else text

        points = [structs.replace(point, id=shown(point.id), detail=shown(point.detail)) for point in finding.points]
        finding = structs.replace(finding, detail=shown(finding.detail), points=points)
        subject = Notice(**on_host(shown(name), _STEPS.get(name, "It was not rehearsed")), status="ok", detail="")
        return self._tester.result(subject, finding)


def _is_personal(result: Result) -> bool:
    return result.fault in ("kube_token", clones.NEEDS_KEY)

"""What a member's run adds to the loop: the first login, offers, and consent to what shows only later."""

import contextlib
import os
from collections.abc import Callable

from msgspec import structs

from bootstrap import locations
from bootstrap.dialogue import WantsChange
from bootstrap.discover import kube_source
from bootstrap.engine import clients, first_login, lookups, manual_steps, next_steps, plan, verify
from bootstrap.engine.apply import HostRun
from bootstrap.engine.compare import Comparison
from bootstrap.engine.converge import Converge, Work
from bootstrap.engine.hosts import Hosts
from bootstrap.engine.session import Scope, Session
from bootstrap.login import login_failures
from bootstrap.resources.base import Finding, Resource
from bootstrap.resources.files.file import File
from bootstrap.resources.files.repository import Repository
from bootstrap.resources.lookup_command import LookupCommand
from bootstrap.resources.python.environment import Environment
from bootstrap.resources.python.pod_env import PodEnv
from bootstrap.resources.python.prefix import Prefix
from bootstrap.resources.unconfirmed import Unconfirmed
from bootstrap.results import FINE, Preview, Report, Result
from bootstrap.state import laptops
from bootstrap.state.journal import Inputs
from bootstrap.transport.host import HostLost, SshHost
from bootstrap.writer import Outcome


def _shown(resource: Resource) -> str:
    """What a preview has covered. A project's files show only after the clone, so they get a preview of their own."""
    if isinstance(resource, Unconfirmed):
        return f"{resource.id} {resource.asked.stamp}"
    found = resource.source.found if isinstance(resource, Environment | PodEnv) and resource.source else None
    return f"{resource.id} {found.stamp}" if found else resource.id


class MemberRun(Converge):
    def __init__(
        self,
        session: Session,
        earlier: Inputs | None,
        notes: list[str],
        dry_run: bool = False,
        recent: Comparison | None = None,
        diagnose: Callable[[Comparison, list[Result]], Result | None] = lambda *_: None,
        revise: Callable[[], None] | None = None,
        is_agreed: bool = False,
        spares_live_jobs: bool = True,
        project: str = "",
        ask_about_host: Callable[[], None] | None = None,
    ) -> None:
        """A `recent` comparison that has found all in order spares the first look.

        `revise` lets the person change answers at the preview. With `is_agreed` an earlier preview has covered this
        run, which then asks only before it replaces something. With `spares_live_jobs` an environment that a job uses
        is not changed. With a `project`, nothing else is looked at. `ask_about_host` puts the questions that need a
        login, before anything is made on the host.
        """
        super().__init__(Hosts(session), earlier, notes, dry_run, Scope(project, only_looks=dry_run))
        self.session, self.host_run = session, self.runs[0]
        self._recent, self._diagnose, self._revise, self._is_agreed = recent, diagnose, revise, is_agreed
        self._ask_about_host = ask_about_host
        self.was_confirmed = False
        session.memos.takes_earlier = bool(project)
        self.host_run.spares_live_jobs = spares_live_jobs
        # The key is made first, so that it can be installed in the one login.
        self._login_is_due = session.lacks_login()
        # A pod that takes the host's place comes after any ssh login, once the cluster has all that it needs.
        self._pod_is_due = False
        self._offered: set[str] = set()
        self._previewed: set[str] = set()
        # Previewed for a new account, before there was a login.
        self._assumed: set[str] = set()

    def first_look(self) -> None:
        session, recent = self.session, self._recent
        fetched = "" if locations.is_native_windows() else kube_source.fetch(session.setup, self.notes)
        session.laptop = structs.replace(session.laptop, kube_entries=session.setup.kube_entries, kube_source=fetched)
        if recent and all(each.status == "ok" for each in verify.verified(recent, False).findings.values()):
            self.host_run.adopt(recent)
            return
        skips_key = "laptop" not in session.places or {"ssh", "ssh.key"} & set(session.answers.items("skip"))
        must_wait = self._login_is_due and first_login.must_wait(session, self.dry_run)
        if self._login_is_due and not must_wait and (first_login.has_key(session) or skips_key):
            self._log_in()
        if self._login_is_due:
            why = "it comes once you have confirmed" if must_wait else "there is no usable key to log in with yet"
            session.note_login(Finding("drift", why, cause="missing"))
        if session.host:
            self._look_at_host()
        else:
            self.host_run.look(self._assumes_new_account())
        if session.setup.host_facts.known and not self.dry_run:
            self._start_pod()

    def preview(self) -> Preview:
        preview, due = super().preview(), self.host_run.comparison.actionable()
        is_assumed = self._assumes_new_account() and not self.scope.project
        return structs.replace(
            preview, assumed=is_assumed, is_routine=self._is_routine(due), is_open=bool(self._revise)
        )

    def confirm(self) -> None:
        while not self._is_confirmed():
            assert self._revise
            self._revise()
            self._login_is_due, self.host_run.attempts = self.session.lacks_login(), {}
            self._pod_is_due = False
            self.first_look()
            self.host_run.plan_unwanted()
        for each in self.host_run.comparison.actionable():
            (self._assumed if self._is_unreached and each.place == "remote" else self._previewed).add(_shown(each))

    def _is_confirmed(self) -> bool:
        """False if the person would first change an answer."""
        self._make_offers()
        try:
            if not self._is_covered(self.host_run.comparison.actionable()) or self.host_run.unwanted:
                super().confirm()
                self.was_confirmed = bool(self.host_run.touched())
        except WantsChange:
            return False
        return True

    def _is_covered(self, due: list[Resource]) -> bool:
        findings = self.host_run.comparison.findings
        return self._is_agreed and not any(findings[each.id].intrusive or each.commands() for each in due)

    def _accept_commands(self) -> None:
        """Once they are confirmed, what rests on them can be looked at."""
        fresh: list[Resource] = [
            each for each in self.host_run.comparison.actionable() if isinstance(each, Unconfirmed)
        ]
        if fresh and self._has_consent(fresh):
            self.session.setup.confirmed += [each.asked.stamp for each in fresh if isinstance(each, Unconfirmed)]
            self._previewed.update(each.id for each in fresh)
            self.hosts.save()
            has_lookups = any(isinstance(each, Unconfirmed) and isinstance(each.real, LookupCommand) for each in fresh)
            self._look_at_host() if has_lookups and self.session.host else self.look(self.host_run)
            self._accept_commands()
        elif fresh:
            self.host_run.comparison.judged_again()

    def next_work(self) -> Work | None:
        self._make_offers()
        self._accept_commands()
        comparison = self.host_run.comparison
        unreached = [each.id for each in comparison.resources if each.place == "remote" and self._is_unreached]
        due = [each for each in plan.ready(comparison, unreached) if each.id not in unreached]
        if not due and not self._is_unreached:
            return None
        return {self.host_run: due if self._has_consent(due) else []}

    def on_hosts(self, work: Work) -> dict[HostRun, list[Outcome] | HostLost]:
        try:
            return {run: run.on_host(due) for run, due in work.items()}
        except HostLost as error:
            return {self.host_run: error}

    def look_again(self, work: Work) -> None:
        session, run = self.session, self.host_run
        if self._login_is_due:
            session.refresh_laptop()
            self._log_in()
            # What was written for an assumed host may have to change for the real one.
            for name in run.changed:
                run.attempts.pop(name, None)
            if not self._pod_is_due:
                return self._look_at_host()
        self.look(run)
        self._start_pod()
        # A clone's files may ask for a Python that was not looked for yet.
        if session.host and any(isinstance(each, Repository) for each in work[run]):
            try:
                if not lookups.search_pythons(session, session.host, run.comparison):
                    return None
            except HostLost as error:
                session.lose_host(error)
            self.look(run)
        return None

    def look(self, run: HostRun) -> None:
        self.session.refresh_laptop()
        run.look(self._assumes_new_account())

    def after_last_round(self) -> None:
        """Proves a key that was just installed."""
        session, how = self.session, self.session.access.authentication
        is_new = "ssh.authorized_key" in self.host_run.changed and session.host
        if not is_new or session.answers.has_second_factor or login_failures.key_is_locked(session.context()):
            return
        session.dialogue.progress("Trying the key")
        if complaint := session.access.key_alone_fails():
            detail = f"the host did not accept your key alone: {complaint}"
            next_step = f"If a login needs a code too: {session.again} --set second_factor=yes"
            session.note_login(Finding("warning", detail, next_step))
        else:
            first = "by password, then " if how and how.is_named and not how.by_key else ""
            session.note_login(Finding("ok", f"logged in as {session.answers.text('user')} {first}with your key"))

    def report(self, results: list[Result]) -> Report:
        # The next run tries again.
        with contextlib.suppress(HostLost):
            if self.session.host:
                wanted = self.host_run.comparison.wanted()
                resources = (each for each in wanted.resources if each.id not in wanted.skipped)
                laptops.register(self.session.setup, self.session.host, resources)
                self.hosts.save()
        report = next_steps.report(self.session, results, self.scope.project)
        return structs.replace(report, diagnosis=self._diagnose(self.host_run.comparison, results))

    def _is_routine(self, due: list[Resource]) -> bool:
        findings = self.host_run.comparison.findings
        replaced = (each for each in due if findings[each.id].intrusive and not isinstance(each, Prefix | PodEnv))
        return bool(self.scope.project) and all(map(self._is_as_written, replaced))

    def _is_as_written(self, resource: Resource) -> bool:
        """Whether it is a file of ours that nobody has edited, so that replacing it loses nothing."""
        view = self.host_run.comparison.observation.view(resource)
        return isinstance(view.settled, File) and view[resource.look()].content == view.settled.content.encode()

    def _assumes_new_account(self) -> bool:
        """Not for a host that is known, while only its key awaits repair."""
        is_known = self.session.setup.host_facts.known
        has_way_in = self._pod_is_due or os.path.exists(self.session.context().key_path)
        return self._is_unreached and not (is_known and has_way_in)

    @property
    def _is_unreached(self) -> bool:
        return self._login_is_due or self._pod_is_due

    def _start_pod(self) -> None:
        session, comparison = self.session, self.host_run.comparison
        if not self._pod_is_due or any(each.place == "laptop" for each in plan.ready(comparison)):
            return
        self._pod_is_due = False
        ours = (each for each in comparison.results() if each.id.startswith("kube.") and not each.blocked_by)
        if obstacle := next((each for each in ours if each.status not in (*FINE, "warning")), None):
            session.note_login(Finding(obstacle.status, f"it needs {obstacle.id}", blocked_by=obstacle.id))
        else:
            session.log_in()
        self._look_at_host()

    def _log_in(self) -> None:
        session, self._login_is_due = self.session, False
        if self.dry_run or manual_steps.allow_login(session):
            # Only a login that fails leaves a finding of its own.
            before = session.login_finding
            first_login.log_in(session, leave_no_trace=self.dry_run)
            self._pod_is_due = session.answers.works_in_pod and session.login_finding is before
        if self._pod_is_due:
            session.note_login(Finding("drift", "a small pod starts once you have confirmed", cause="missing"))

    def _look_at_host(self) -> None:
        """With a new master if the one that was open is frozen or lacks a group."""
        session, master, run = self.session, self.session.host, self.host_run
        if master:
            manual_steps.close_by_login(session)
        if master and self._ask_about_host and session.context().is_new:
            self._ask_about_host()
        proves = not (self.dry_run or self.scope.project)
        run.look(tries_imports=proves)
        gained = set(session.setup.host_facts.gained_groups) - set(session.setup.groups_never_gained)
        is_frozen = session.host is None and session.login_finding.fault != login_failures.STARTUP_BLOCKS
        is_unfit = is_frozen or (gained and not self.dry_run)
        if isinstance(master, SshHost) and session.access.authentication is None and is_unfit and session.can_log_in:
            master.stop()
            self._log_in()
            run.look()
        if session.access.authentication and session.host:
            session.setup.groups_never_gained = session.setup.host_facts.gained_groups
        try:
            if session.host and lookups.learn(session, session.host, run.comparison):
                run.look()
            if proves and session.host and verify.import_packages(run.comparison):
                run.look()
            run.adopt(verify.verified(run.comparison, everything=False))
        except HostLost as error:
            session.lose_host(error)
            run.look()

    def _make_offers(self) -> None:
        session, run = self.session, self.host_run
        if "keyring" not in self._offered:
            self._offered.add("keyring")
            if clients.await_keyring(session, run.comparison.findings.values()):
                self.look(run)
        for offer in [each.offer for each in run.comparison.findings.values() if each.offer]:
            if offer.key not in self._offered:
                self._offered.add(offer.key)
                if session.dialogue.agrees(offer.question):
                    inputs = session.setup.inputs
                    session.setup.inputs = structs.replace(inputs, given=inputs.given | {offer.key: offer.value})
                    self.look(run)

    def _has_consent(self, due: list[Resource]) -> bool:
        """Asks about what no preview has shown."""
        findings = self.host_run.comparison.findings

        def is_surprise(resource: Resource) -> bool:
            is_of_login = (resource.place, resource.id[:4]) == ("laptop", "ssh.") and not resource.commands()
            is_foreseen = _shown(resource) in self._assumed or is_of_login or self._is_covered([resource])
            return _shown(resource) not in self._previewed and (findings[resource.id].intrusive or not is_foreseen)

        surprises = list(filter(is_surprise, due))
        self._previewed.update(map(_shown, surprises))
        results = [self.session.result(each, findings[each.id]) for each in surprises]
        preview = self.hosts.preview(results, ["These changes could not be seen before the steps that were just done."])
        preview.is_routine = self._is_routine(surprises)
        if not surprises or self.session.dialogue.confirm(preview):
            return True
        for each in surprises:
            self.host_run.attempts[each.id] = Finding("drift", "you did not confirm this step", cause="missing")
        return False

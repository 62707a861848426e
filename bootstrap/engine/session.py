"""One command's dealings with one setup: its facts, its way to the host, and the one comparison."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from msgspec import structs

from bootstrap import locations
from bootstrap.dialogue import Dialogue
from bootstrap.discover import host_facts
from bootstrap.discover.laptop_facts import laptop_facts
from bootstrap.engine import acceptance, observe
from bootstrap.engine.observe import Seen
from bootstrap.engine.other_setups import OtherSetups
from bootstrap.errors import Refusal
from bootstrap.facts import Interpreter
from bootstrap.features import host_variables, kube, project
from bootstrap.features.context import Context
from bootstrap.formats import diffs, requirements
from bootstrap.login import login_failures
from bootstrap.login.access import Access
from bootstrap.login.unreachable import Unreachable
from bootstrap.resources.base import Finding, Place, Resource, View
from bootstrap.resources.notice import Notice
from bootstrap.resources.python.conda import CondaBase
from bootstrap.resources.python.imports import Imports
from bootstrap.resources.python.project_source import fetching
from bootstrap.resources.secret import Secret
from bootstrap.results import LOGIN, Result
from bootstrap.state import journal, store
from bootstrap.state.journal import Inputs
from bootstrap.state.memos import Memos
from bootstrap.state.store import Setup
from bootstrap.transport.executor import Laptop
from bootstrap.transport.host import Host, HostLost, LocalHost, StartupBlocks
from bootstrap.transport.queries import NoAnswer, Output

_MAX_TRIPS = 9


@dataclass(frozen=True)
class Scope:
    """How a look is taken."""

    # The synced project that alone is looked at; empty for the whole setup.
    project: str = ""
    # Unless a command is about to change things, no client may renew a token and no secret is read.
    only_looks: bool = True
    tries_imports: bool = False
    # Without a login, the host is taken for a new account's.
    assumes_new_account: bool = False
    asks_host: bool = True


PLAIN_LOOK = Scope()


@dataclass(frozen=True)
class Observation:
    """Resources, and what was seen of them at one moment."""

    session: "Session"
    resources: list[Resource]
    seen: dict[Place, Seen]
    added: dict[tuple[str, ...], list[str]]
    scope: Scope = PLAIN_LOOK

    def view(self, resource: Resource) -> View:
        session = self.session
        settled = session.setup.settled.get(resource.id)
        return View(
            seen=self.seen[resource.place],
            laptop=session.laptop,
            host=session.setup.host_facts,
            setup=session.setup.name,
            admin=session.answers.profile.help.admin,
            settled=settled if settled and settled.path == resource.path else None,
            added=self.added.get(resource.identity(), ()),
            was_applied=resource.identity() in self.added,
            interactive=session.dialogue.interactive,
            only_looks=self.scope.only_looks,
            command=session.command,
            project=self.scope.project,
            proved_faults=session.proved_faults,
        )

    def refresh_laptop(self) -> None:
        queries = observe.queries_of(self.resources, "laptop")
        self.seen["laptop"] = observe.on_laptop(queries, [])

    def blind_spot(self, resource: Resource) -> Finding | None:
        """Why nothing can be said about a resource."""
        if resource.place not in self.seen:
            login = self.session.login_finding
            return Finding(login.status, "it needs a login", blocked_by=LOGIN)
        for query in resource.queries():
            answer = self.seen[resource.place].get(query, NoAnswer("the host kept changing while it was looked at"))
            if isinstance(answer, NoAnswer):
                return Finding(
                    "unknown", answer.problem, f"Try again later; if it lasts, tell {self.view(resource).admin}."
                )
        return None


class Session:
    # The command that repairs it.
    command = "setup"

    def __init__(
        self, setup: Setup, dialogue: Dialogue, only: Place | None = None, others: list[Setup] | None = None
    ) -> None:
        setup.require_member()
        self.setup = setup
        self.dialogue = dialogue
        # By resource, the faults that a deeper look than the probe's has found.
        self.proved_faults: dict[str, dict[str, str]] = {}
        # By resource, what is reported whatever a look finds, since applying it has done harm.
        self.verdicts: dict[str, Finding] = {}
        # The ids of the resources that this command has applied.
        self.applied: set[str] = set()
        # Whether the command was told to leave out a place.
        self.is_partial = only is not None
        if locations.is_native_windows():
            if only == "remote" or setup.answers().is_local:
                raise Refusal("on Windows, the host's part needs WSL", next_step=locations.GET_WSL)
            only = "laptop"
        self.places: tuple[Place, ...] = (only,) if only else ("laptop", "remote")
        self.answers = setup.answers()
        self.laptop = laptop_facts(setup, self.answers)
        self.access = self._new_access()
        self.other_setups = OtherSetups(setup, store.others(setup.name) if others is None else others)
        self.host: Host | None = None
        self._master: Host | None = None
        self.was_reached = False
        self.hung = observe.Hung()
        self.memos = Memos(setup)
        self.login_finding = Finding("unknown", "no connection is open", f"labstrap login {setup.name}")
        private = (each for each in setup.settled.values() if isinstance(each, CondaBase))
        # The interpreter of labstrap's own installation, for a host that has none.
        self.private_python = next(filter(None, (each.for_ansible() for each in private)), None)
        self._follow_route()

    def _new_access(self) -> Access:
        return Access(self.setup, self.dialogue, self.context)

    def objection(self, resource: Resource) -> Finding | None:
        """Give what to report of a resource that differs, and that this session must not apply."""
        return self.other_setups.conflict(resource)

    def change_inputs(self, inputs: Inputs) -> None:
        """Take other answers. Until there is a login, they may also name another host."""
        self.setup.inputs = inputs
        self.refresh_laptop()
        if self.host is None:
            self._follow_route()

    def _follow_route(self) -> None:
        setup = self.setup
        for each in self.laptop.route:
            if each.known_as not in setup.trusted_keys and (key := self.other_setups.trusted_key(each)):
                setup.trusted_keys[each.known_as] = self.laptop.trusted_keys[each.known_as] = key
        hop = self.laptop.route[-1] if self.laptop.route else None
        setup.login = f"{hop.user}@{hop.hostname}:{hop.port}" if hop else "local"
        if self.answers.works_in_pod:
            setup.login = f"{self.answers.text('user')}@{self.answers.text('namespace')}/{kube.claim(self.context())}"
        setup.socket = hop.socket if hop else ""
        if "remote" in self.places:
            self._reached(self._open_host())

    def _open_host(self) -> Host | None:
        """Give the host, if it can be reached with no login."""
        if self.answers.works_in_pod:
            from bootstrap.engine import file_pod

            return file_pod.running(self)
        return LocalHost() if self.answers.is_local else self.access.open_master()

    def client_host(self, leave_no_trace: bool = False, may_trust: bool = False) -> Host:
        """Give the place of a cluster's kubectl that is not with the member's files. Raises Unreachable."""
        if not self.answers.has_kubectl_on_host:
            return Laptop()
        if self._master is None:
            self._master = self.access.open_master() or self.access.log_in(leave_no_trace, may_trust)
        return self._master

    @property
    def is_on_laptop(self) -> bool:
        """Whether the host is this very machine."""
        return self.answers.is_local and not self.answers.works_in_pod

    def context(self, project: str = "") -> Context:
        """Give what a feature may know, of the setup or of one of its synced projects."""
        setup = self.setup
        has_token = any(type(step.resource) is Secret for step in setup.inherited)
        context = Context(
            setup.name,
            self.answers,
            self.laptop,
            setup.host_facts,
            setup.closed_steps,
            synced=setup.inputs.projects,
            has_secrets=bool(self.answers.profile.secrets) or has_token,
            confirmed=setup.confirmed,
            parent=setup.parent,
            is_signed_in=any(name.startswith("kube.login") for name in (*setup.settled, *self.applied)),
            is_new=all(each.place == "laptop" for each in setup.settled.values()),
        )
        return context.of_project(project) if project else context

    @property
    def again(self) -> str:
        return f"labstrap {self.command} {self.setup.name}"

    @property
    def host_label(self) -> str:
        answers = self.answers
        return f"the volume {kube.claim(self.context())}" if answers.works_in_pod else answers.text("host")

    @property
    def can_log_in(self) -> bool:
        """Whether a login can succeed. With nobody to answer it, a second factor can only fail."""
        return self.dialogue.can_log_in or not self.answers.has_second_factor

    def lacks_login(self) -> bool:
        return "remote" in self.places and self.host is None

    def lacks_own_folder(self) -> bool:
        return bool(self.context().member_folder) and "home.directory" not in self.setup.settled

    def require_finished(self) -> None:
        """Refuse work with the host's files until `setup` has logged in and made the member's folder."""
        if not self.setup.host_facts.known or self.lacks_own_folder():
            raise self.context().unfinished()

    def logged_in(self) -> Host:
        """Give the host, after logging in if that has not been tried."""
        if self.host is None and not self.was_reached and self.can_log_in:
            self.log_in(may_trust=False)
        if self.host is None:
            raise Unreachable(self.login_finding)
        return self.host

    def run_on_host(self, command: str, seconds: float = 120) -> Output:
        """Run one of the site's commands, in a login shell."""
        from bootstrap.transport import fabric_tasks

        try:
            return fabric_tasks.site_command(self.logged_in(), command, seconds)
        except HostLost as error:
            self.lose_host(error, f"labstrap login {self.setup.name}")
            raise Unreachable(self.login_finding) from None

    def include_both_places(self) -> None:
        """Widen a session that a command has opened for one place, so that it can serve a whole check."""
        self.places = ("laptop", "remote")
        self.is_partial = False

    def note_login(self, finding: Finding) -> None:
        """Note what is to be reported of the login."""
        self.login_finding = finding

    def leave_host(self, why: Finding) -> None:
        """Do nothing more on the host."""
        self.host = None
        self.login_finding = why

    def note_private_python(self, python: Interpreter | None) -> None:
        self.private_python = python

    def refresh_laptop(self) -> None:
        self.answers = self.setup.answers()
        self.laptop = structs.replace(laptop_facts(self.setup, self.answers), kube_source=self.laptop.kube_source)

    def log_in(self, leave_no_trace: bool = False, may_trust: bool = True, leaves_pod: bool = False) -> None:
        """With `leaves_pod`, a pod that takes the host's place is not started yet."""
        try:
            if self.answers.works_in_pod:
                from bootstrap.engine import file_pod

                self.client_host(leave_no_trace, may_trust)
                self._reached(None if leaves_pod else file_pod.opened(self))
            else:
                self._reached(self.access.log_in(leave_no_trace, may_trust))
        except Unreachable as obstacle:
            self.leave_host(obstacle.finding)
        self.laptop = structs.replace(self.laptop, trusted_keys=dict(self.setup.trusted_keys))

    def lose_host(self, error: HostLost, next_step: str = "") -> None:
        self.host = None
        self.login_finding = Finding("unknown", f"lost the host: {error}", next_step or self.again)
        if isinstance(error, StartupBlocks):
            self.login_finding = login_failures.blocked_by_startup(str(error), self.again)

    def observe(self, resources_of: Callable[[], list[Resource]], scope: Scope = PLAIN_LOOK) -> Observation:
        """Look at resources.

        `resources_of` is asked again when the host's facts turn out to differ from the saved ones.
        """
        seen: dict[Place, Seen] = {}
        if self.host and scope.asks_host:
            try:
                seen["remote"] = self._observe_host(self.host, resources_of, scope.tries_imports)
            except HostLost as error:
                self.lose_host(error, "Check your network, then try again." if scope.project else "")
        resources = [each for each in resources_of() if each.place in self.places]
        if scope.assumes_new_account and "remote" not in seen:
            seen["remote"] = observe.of_new_account(observe.queries_of(resources, "remote"))
        seen["laptop"] = observe.on_laptop(observe.queries_of(resources, "laptop"), self.access.made_folders)
        added = {step.resource.identity(): step.trace.added for step in journal.net(self.setup.steps())}
        return Observation(self, resources, seen, added, scope)

    def login_result(self) -> list[Result]:
        if "remote" not in self.places or (self.is_on_laptop and self.host):
            return []
        notice = Notice(id=LOGIN, place="remote", reason="Your login", status="ok", detail="")
        return [self.result(notice, self.login_finding)]

    def result(self, resource: Resource, finding: Finding, changed: bool = False) -> Result:
        finding = self.verdicts.get(resource.id, finding)
        home = self.laptop.home if resource.place == "laptop" else self.setup.host_facts.home
        is_repairable = finding.status == "drift" and not finding.next_step
        points = [
            structs.replace(point, id=f"{resource.id}/{point.id}", detail=diffs.mask(point.detail))
            for point in finding.points
        ]
        result = Result(
            setup=self.setup.name,
            host=self.host_label if resource.place == "remote" else None,
            id=resource.id,
            place=resource.place,
            path=resource.path if os.path.isabs(resource.path) else None,
            status=finding.status,
            cause=finding.cause,
            blocked_by=finding.blocked_by,
            detail=diffs.mask(finding.detail),
            next=self.again if is_repairable else finding.next_step,
            reason=resource.reason,
            short_path=locations.abbreviate(resource.path, home),
            action=finding.action,
            diff=finding.diff,
            intrusive=finding.intrusive,
            commands=list(commands.texts.values()) if finding.action and (commands := resource.commands()) else [],
            changed=changed,
            fault=finding.fault,
            usage=finding.usage,
            points=points,
        )
        return acceptance.marked(result, self.answers.profile.accept)

    def _reached(self, host: Host | None) -> None:
        if host:
            self.was_reached = True
            how = f"pod {host.place} reaches your files" if host.place else f"logged in as {self.answers.text('user')}"
            self.host, self.login_finding = host, Finding("ok", how)

    def _observe_host(self, host: Host, resources_of: Callable[[], list[Resource]], tries_imports: bool) -> Seen:
        seen: Seen = {}
        self.dialogue.progress(f"Looking at {'this machine' if self.is_on_laptop else self.host_label}")
        names = host_variables.names(self.context())
        variables = [host_facts.of_variables(names)] if names else []
        for _ in range(_MAX_TRIPS):
            facts = self.setup.host_facts
            resources = resources_of() if facts.known else []
            is_member = facts.known and not (context := self.context()).lab
            folders = project.on_host(context) if is_member else {}
            fetches = {
                path: fetching(each.folder, each.choices, facts.projects.get(path)) for path, each in folders.items()
            }
            synced = sorted(self.setup.inputs.projects) if is_member else []
            newest = [host_facts.of_newest(project.synced_root(context), synced)] if synced else []
            wanted = [
                host_facts.FACTS,
                *variables,
                *newest,
                *fetches.values(),
                *observe.queries_of(resources, "remote"),
            ]
            if tries_imports:
                wanted += [each.trial() for each in resources if isinstance(each, Imports)]
            seen |= self.memos.recalled(wanted)
            if not (queries := [query for query in wanted if query not in seen]):
                break
            if any(each.file for each in facts.projects.values()):
                requirements.warm_up()
            answers, noise = observe.on_host(host, queries, facts, resources, self.hung)
            seen |= answers | self.memos.noted(answers)
            said, found = answers.get(host_facts.FACTS), {path: seen[query] for path, query in fetches.items()}
            if facts.known:
                facts = host_facts.with_projects(facts, {path: each.choices for path, each in folders.items()}, found)
            for query in newest:
                facts = host_facts.with_newest(facts, synced, seen[query])
            self.setup.host_facts = facts
            if isinstance(said, Output):
                self.setup.host_facts = host_facts.parse(said.text, noise, facts, self.is_on_laptop)
            for query in variables:
                self.setup.host_facts = host_facts.with_variables(self.setup.host_facts, seen[query])
            if not self.setup.host_facts.known:
                raise HostLost(
                    said.problem if isinstance(said, NoAnswer) else "it gave no user name and home for your account"
                )
        return seen

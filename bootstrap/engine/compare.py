"""The one comparison behind preview, apply and check."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Self

from msgspec import structs

from bootstrap.engine.session import PLAIN_LOOK, Scope, Session
from bootstrap.engine.wanted import Wanted, wanted
from bootstrap.resources.base import Finding, Resource
from bootstrap.results import LOGIN, Result

_IN_ORDER = ("ok", "warning", "skipped")


class Comparison:
    """What is wanted beside what is there. Making one looks at the laptop and the host."""

    def __init__(
        self, session: Session, attempts: Mapping[str, Finding] | None = None, scope: Scope = PLAIN_LOOK
    ) -> None:
        """`attempts` says, for each resource that this run has tried, what to report if it still differs."""
        self.session = session
        self.scope = scope
        self._wanted: tuple[object, Wanted] | None = None
        self.observation = session.observe(self._resources, scope)
        self.attempts = {} if attempts is None else attempts
        self.judged_again()

    def judged_again(self) -> Self:
        """Work the findings out from what was seen already."""
        self.findings: dict[str, Finding] = {}
        for resource in self.observation.resources:
            self.findings[resource.id] = self._finding(resource, self.attempts)
        self._urgent = list(self._urgent_parts())
        self.findings |= {part.id: self._finding(part, self.attempts) for part in self._urgent}
        self.resources = [*self.observation.resources, *self._urgent]
        return self

    def _urgent_parts(self) -> Iterator[Resource]:
        """Give what cannot wait, of the resources that have to. A part is named only if it has or had work."""
        for resource in self.observation.resources:
            finding = self.findings[resource.id]
            if finding.status in _IN_ORDER or finding.action or self.observation.blind_spot(resource):
                continue
            part = resource.despite_obstacle(self.observation.view(resource))
            if part and (part.id in self.attempts or part.compare(self.observation.view(part)).action):
                yield part

    def wanted(self) -> Wanted:
        facts = self.session.setup.host_facts
        if self._wanted is None or self._wanted[0] != facts:
            self._wanted = facts, wanted(replace(self.session.context(), only_looks=self.scope.only_looks))
        return self._wanted[1]

    def actionable(self) -> list[Resource]:
        return [resource for resource in self.resources if self.findings[resource.id].action]

    def results(self, changed: Collection[str] = (), notes: Mapping[str, str] | None = None) -> list[Result]:
        session, results = self.session, []
        for place in session.places:
            results += session.login_result() if place == "remote" else []
            for resource in (each for each in (*self._in_scope(), *self._urgent) if each.place == place):
                finding = self.findings.get(resource.id, Finding("skipped", "left alone through skip"))
                if note := (notes or {}).get(resource.id):
                    finding = structs.replace(finding, status="warning", detail=f"{finding.detail}; {note}", points=[])
                results.append(session.result(resource, finding, resource.id in changed))
        return results

    def _resources(self) -> list[Resource]:
        return [each for each in self._in_scope() if each.id not in self.wanted().skipped]

    def _in_scope(self) -> list[Resource]:
        resources = self.wanted().resources
        if not self.scope.project:
            return resources
        ids = {each.id for each in resources if each.id.startswith(f"projects.{self.scope.project}.")}
        for resource in reversed(resources):
            ids.update(resource.needs if resource.id in ids else ())
        return [each for each in resources if each.id in ids]

    def _finding(self, resource: Resource, attempts: Mapping[str, Finding]) -> Finding:
        finding = self.observation.blind_spot(resource) or resource.compare(self.observation.view(resource))
        if resource.place == "remote" and self.session.host is None and not finding.action:
            # Assumed, not seen.
            return Finding(self.session.login_finding.status, "it needs a login", blocked_by=LOGIN)
        if finding.status in _IN_ORDER and not finding.action and finding.cause != "failed":
            return finding
        if (blocked := self._blocked(resource, finding)) and not (blocked.action and resource.id in attempts):
            return blocked
        if finding.action:
            if resource.id in attempts:
                attempt = attempts[resource.id]
                detail = attempt.detail or f"labstrap has changed it, but it is not right yet: {finding.detail}"
                return (
                    structs.replace(finding, action="")
                    if finding.status == "warning"
                    else structs.replace(attempt, detail=detail, is_usable=finding.is_usable)
                )
            if objection := self.session.objection(resource):
                return objection
        if finding.cause not in ("missing", "edited") or finding.status != "drift":
            return finding
        settled = self.session.setup.settled.get(resource.id)
        if settled is None:
            return structs.replace(finding, cause="missing")
        is_same = (settled.path, settled.signature()) == (resource.path, resource.signature())
        return finding if is_same else structs.replace(finding, cause="profile_changed")

    def _blocked(self, resource: Resource, own: Finding) -> Finding | None:
        for need in resource.needs:
            theirs = self.findings.get(need)
            if theirs is None or theirs.status in _IN_ORDER or (theirs.is_usable and not theirs.action):
                continue
            is_assumed = theirs.blocked_by == LOGIN
            # What is blocked only by work that is about to be done blocks nothing itself.
            is_due = theirs.action or (
                theirs.blocked_by in self.findings and self.findings[str(theirs.blocked_by)].action
            )
            if is_due and own.status == theirs.status == "waiting":
                return structs.replace(own, blocked_by=theirs.blocked_by)
            follows = resource.derived or (own.status == "unknown" and theirs.blocked_by and not is_assumed)
            if not (is_due or is_assumed) or (follows and not own.action):
                root = theirs.blocked_by or need
                return Finding(theirs.status, f"it needs {root}", cause=theirs.cause, blocked_by=root)
        needed = {need: self.findings[need] for need in resource.needs if resource.nested and need in self.findings}
        roots = [
            theirs.blocked_by or need for need, theirs in needed.items() if theirs.cause == "missing" and theirs.action
        ]
        return structs.replace(own, cause="missing", blocked_by=roots[0]) if roots and own.action else None

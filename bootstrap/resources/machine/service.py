"""A machine's service, and an Ansible role of the admin's."""

from msgspec import structs

from bootstrap.formats.wording import first_few
from bootstrap.resources.base import Finding, View, edited, missing
from bootstrap.resources.machine.permanent import Permanent
from bootstrap.resources.machine.share import SHELL
from bootstrap.transport.queries import Ask, Look
from bootstrap.writer import Item
from bootstrap.writer.admin.account_files import RESTARTS

# Among what a role's run has found: why it failed. The other keys are its tasks that change something, with diffs.
FAILED = ""
NOT_RUN = "role_not_run"
# The machine's note while a role runs.
UNFINISHED = "unfinished"


class Service(Permanent, frozen=True, kw_only=True, tag="service"):
    name: str
    # "running" or "stopped"; empty for one that is only restarted when its files change.
    state: str = ""

    def query(self) -> Ask:
        return SHELL.ask("service_state", self.name, RESTARTS, touches="the services")

    def compare(self, view: View) -> Finding:
        said, name = view[self.query()].text.split(), self.name
        if self.state == "stopped":
            if "running" in said or "enabled" in said:
                return edited(f"{name} {'runs' if 'running' in said else 'starts at boot'}", "stop it, for good")
            return Finding("ok", f"{name} is stopped")
        if self.state and "running" not in said:
            detail = f"{name} is not running" if "known" in said else f"there is no service named {name}"
            return missing("start it, now and at every boot", detail=detail)
        if "stale" in said:
            return edited(f"{name} has not been restarted since its files changed", "restart it")
        if self.state and "enabled" not in said:
            return missing("start it at every boot", detail=f"{name} does not start at boot")
        return Finding("ok", f"{name} is running" if "running" in said else f"{name} has no restart due")

    def item(self, view: View) -> Item:
        return self.as_item("service", name=self.name, value=self.state)


class Role(Permanent, frozen=True, kw_only=True, tag="role"):
    """`fleet.roles` runs it. The machine notes what was run, since check mode passes over a role's commands."""

    name: str
    # Of its files or its version, and of its variables.
    stamp: str
    record: str

    usual_route = "lab_role"
    awaits_needs = True

    def look(self) -> Look:
        return Look(self.record, read=True)

    def compare(self, view: View) -> Finding:
        found, action = view.proved_faults.get(self.id), f"run the role {self.name}"
        tasks = [task for task in found or {} if task != FAILED]
        diff = [line for task in tasks for line in (f"# {task}", *(found or {})[task].splitlines())]
        failure = f"in check mode it fails: {found[FAILED]}" if found and FAILED in found else ""
        diff += [f"# {failure}"] if failure else []
        if view[self.look()].content.strip() != self.stamp.encode():
            causes = {b"": "it has not been run here", UNFINISHED.encode(): "its last run here did not finish"}
            return missing(
                action, diff, causes.get(view[self.look()].content.strip(), "it has changed since it was run")
            )
        if found is None:
            return Finding("skipped", "it was not run in check mode", fault=NOT_RUN)
        if found:
            finding = edited(failure or f"these tasks would change something: {first_few(tasks)}", action, diff)
            # As in a playbook, the next role follows one that has run to its end.
            return structs.replace(finding, is_usable=True)
        return Finding("ok", "in check mode it changes nothing")

    def item(self, view: View) -> Item:
        """The note, which follows a run."""
        return self.as_item("file", content=f"{self.stamp}\n", mode="0644", parent_mode="0755") | {"path": self.record}

"""What several setups want of one file, folder or setting."""

from collections.abc import Iterator

from msgspec import structs

from bootstrap import locations
from bootstrap.facts import Hop, TrustedKey
from bootstrap.login.access import recorded_keys
from bootstrap.resources.base import Finding, Resource
from bootstrap.state.journal import Step
from bootstrap.state.laptops import Record
from bootstrap.state.store import Setup


def _claims_of(setups: list[Setup]) -> list[dict[tuple[str, str], tuple[Resource, object]]]:
    return [
        {
            (each.place, claim): (each, value)
            for each in setup.settled.values()
            for claim, value in each.claims().items()
        }
        for setup in setups
    ]


class OtherSetups:
    """The other setups, as one setup sees them."""

    def __init__(self, setup: Setup, others: list[Setup]) -> None:
        self.setup = setup
        self.others, self._claims = others, _claims_of(others)
        # The records of the other laptops that use the account, once they have been read.
        self.laptops: dict[str, Record] = {}

    def follow(self, others: list[Setup]) -> bool:
        """Take the other setups as they are now. Returns whether their claims have changed."""
        earlier = self._claims
        self.others, self._claims = others, _claims_of(others)
        return self._claims != earlier

    def conflict(self, resource: Resource) -> Finding | None:
        for other, theirs, agrees, _ in self._rivals(resource):
            if not agrees:
                again = f"labstrap setup {self.setup.name} --set skip={resource.id}"
                next_step = f"Bring '{other.name}' to the same answers and profile with its own setup, or run: {again}"
                detail = f"the setup '{other.name}' wants something else here ({theirs.id})"
                return Finding("waiting", detail, next_step)
        return None

    def trusted_key(self, hop: Hop) -> TrustedKey | None:
        """A host key that another setup put on record, and that this one now relies on too."""
        machines = [machine for other in self.others if other.fleet for machine in other.fleet.machines]
        tables = [other.trusted_keys for other in self.others] + [machine.trusted_keys for machine in machines]
        keys = (table.get(hop.known_as) for table in tables)
        return next((key for key in keys if key and key.key in recorded_keys(hop)), None)

    def shared(self, resource: Resource) -> dict[str, str]:
        """Each of its claims that another setup has too, with that setup's name."""
        return {claim: other.name for other, _, agrees, claim in self._rivals(resource) if agrees}

    def on_other_laptops(self, resource: Resource) -> dict[str, str]:
        """Each of its claims that another laptop has too, with that laptop's name."""
        claims = resource.claims() if resource.place == "remote" else {}
        return {claim: each.laptop for each in self.laptops.values() for claim in claims if claim in each.claims}

    def hand_over(self, step: Step) -> list[Setup]:
        """Leaves the others what they need to take back this step in their turn. Returns those to be saved."""
        resource, trace = step.resource, step.trace
        is_whole = resource.without(self.shared(resource)) is None
        heirs = {other.name: (other, theirs) for other, theirs, agrees, _ in self._rivals(resource) if agrees}
        for other, theirs in heirs.values():
            if type(theirs) is type(resource):
                inherited = structs.replace(trace, after=trace.after if is_whole else "")
                other.inherited.append(Step(resource=theirs, trace=inherited))
        changed = [other for other, _ in heirs.values()]
        for other in filter(lambda other: self._on_one_disk(other, resource), self.others):
            for their in other.steps():
                if (their.resource.place, their.resource.path) == (resource.place, resource.path):
                    their.trace.originals = list(
                        dict.fromkeys([*their.trace.originals, trace.digest, *trace.originals])
                    )
                    their.trace.anchor = their.trace.anchor or trace.anchor
                    changed.append(other)
        return changed

    def _rivals(self, resource: Resource) -> Iterator[tuple[Setup, Resource, bool, str]]:
        for other, claims in zip(self.others, self._claims, strict=True):
            if not self._on_one_disk(other, resource):
                continue
            for claim, value in resource.claims().items():
                if (resource.place, claim) in claims:
                    theirs, their_value = claims[resource.place, claim]
                    yield other, theirs, their_value == value, claim

    def _on_one_disk(self, other: Setup, resource: Resource) -> bool:
        mine = self.setup
        if resource.place == "laptop" or other.login == mine.login:
            return True
        # Two machines of one cluster mount the same shares.
        mounts = set(mine.host_facts.network_mounts) & set(other.host_facts.network_mounts)
        cluster, their_cluster = ((each.inputs.pinned.site, each.answers().text("cluster")) for each in (mine, other))
        return cluster == their_cluster and any(locations.lies_in(resource.path, mount) for mount in mounts)

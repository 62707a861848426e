"""A machine's NVIDIA driver, from its packages to a computation on each card."""

import re
from collections import defaultdict
from typing import NamedTuple

from bootstrap import locations
from bootstrap.formats.wording import counted, first_few
from bootstrap.resources.base import Finding, View, edited, missing, role_item
from bootstrap.resources.machine.permanent import Permanent
from bootstrap.resources.machine.share import SHELL
from bootstrap.transport.queries import Ask, Query
from bootstrap.transport.shell_library import Library
from bootstrap.writer import Item, Outcome
from bootstrap.writer.admin.account_files import PROVED_GPUS

NEEDS_RESTART = "needs_restart"
_STATE = Library(__file__, "gpu.sh")
_HELD = Library(__file__, locations.bundled("playbooks") / "roles/gpu_driver/files/held.sh")
_NO_CARD = Finding("skipped", "it has no NVIDIA card")
# nvidia-smi writes the bus's domain with eight digits, and Linux with four.
_LISTED = re.compile(r"[0-9A-Fa-f]*?([0-9A-Fa-f]{4}:[0-9A-Fa-f:.]{7}), (GPU-\S+), (.*)")


class Card(NamedTuple):
    address: str
    uuid: str
    name: str


class _State:
    def __init__(self, view: View) -> None:
        said: dict[str, list[str]] = defaultdict(list)
        for kind, _, text in (line.partition(" ") for line in view[self.ask()].text.splitlines()):
            said[kind].append(text)
        self.on_bus = said["card"]
        # The versions of the kernel's module on disk and in memory, and of the library.
        self.module, self.loaded, self.library = ("".join(said[kind]) for kind in ("module", "loaded", "library"))
        self.has_nouveau = "nouveau" in said
        self.was_asked = "status" in said
        matches = [_LISTED.fullmatch(line) for line in said["said"]]
        self.usable = [Card(each[1].lower(), each[2], each[3]) for each in matches if each]
        self.complaint = " ".join(line for line, each in zip(said["said"], matches, strict=True) if not each).strip()
        # The record of the last proof: a line about it, and one for each card.
        self.proof = "".join(said["proved"][:1])
        self.proved = [Card(*line.split(" ", 2)) for line in said["proved"][1:] if line.count(" ") >= 2]

    @staticmethod
    def ask() -> Ask:
        return _STATE.ask("gpu_state", PROVED_GPUS, touches="the devices")


class GpuPackages(Permanent, frozen=True, kw_only=True, tag="gpu_packages"):
    # It is empty for the latest.
    branch: str = ""
    # These are the keys of the role.
    packages: tuple[str, ...]
    first: tuple[str, ...] = ()
    repository: str = ""
    key: str = ""
    stream: str = ""

    usual_route = "role"
    role = "gpu_driver"

    def queries(self) -> list[Query]:
        return [_State.ask(), self._lacking(), self._held()]

    def compare(self, view: View) -> Finding:
        state = _State(view)
        if not state.on_bus:
            return _NO_CARD
        if names := ", ".join(view[self._lacking()].text.split()):
            source = f" from {self.repository}" if self.repository else ""
            return missing(f"install {names}{source}, and hold their versions", detail=f"not installed: {names}")
        if self.branch and state.library.partition(".")[0] not in ("", self.branch):
            detail = f"the driver {state.library} is installed, and the profile wants the branch {self.branch}"
            return view.by_hand(detail, "Remove the driver's packages, or write its branch in the profile")
        if not (state.module or state.loaded):
            detail = "the driver has no module for the running kernel"
            return missing("install the kernel's headers, so that the module is built", detail=detail)
        if free := re.findall(r"(?m)^free (.*)", view[self._held()].text):
            return edited(f"an update could replace {first_few(free)}", "hold their versions")
        return Finding("ok", f"{state.library or state.module} is installed and held")

    def item(self, view: View) -> Item:
        keys = {"repository": self.repository, "key": self.key, "stream": self.stream}
        return role_item({"id": self.id, "packages": list(self.packages), "first": list(self.first), **keys})

    def _lacking(self) -> Ask:
        names = " ".join(name for name in (*self.first, *self.packages) if "KERNEL" not in name)
        return SHELL.ask("lacking_packages", names, names, touches="the packages")

    def _held(self) -> Ask:
        return _HELD.ask("driver_packages", touches="the packages")


class GpuDriver(Permanent, frozen=True, kw_only=True, tag="gpu_driver"):
    # Whether the profile has labstrap install it. Otherwise whatever is wrong is only a warning.
    is_managed: bool = False

    awaits_needs = True
    nested = True

    def query(self) -> Ask:
        return _State.ask()

    def compare(self, view: View) -> Finding:
        state = _State(view)
        if gone := [f"{card.name} at {card.address}" for card in state.proved if card.address not in state.on_bus]:
            advice = f"Check its seat and its power. If it was taken out for good, delete {PROVED_GPUS}"
            return view.by_hand(f"a card has vanished from the machine: {', '.join(gone)}", advice)
        if not state.on_bus:
            return _NO_CARD
        if not state.loaded:
            return self._not_loaded(view, state)
        if state.library not in ("", state.loaded):
            detail = f"an update has left the driver out of step: its library is {state.library}"
            return self._restart(view, f"{detail}, and the kernel still runs {state.loaded}")
        usable = {card.address for card in state.usable}
        if state.was_asked and (lost := [address for address in state.on_bus if address not in usable]):
            said = f" (nvidia-smi says: {state.complaint[:300]})" if state.complaint else ""
            return self._restart(view, f"the driver has lost the card at {', '.join(lost)}{said}")
        return Finding("ok", f"the driver {state.loaded} is loaded, with {counted(len(state.on_bus), 'card')}")

    def item(self, view: View) -> Item:
        return self.as_item("gpu_driver")

    def explain(self, view: View, outcome: Outcome) -> Finding:
        hint = (
            " With Secure Boot, the module's key must first be enrolled (mokutil)." if "Key" in outcome.message else ""
        )
        return self._restart(view, f"the driver does not load: {outcome.message}.{hint}".removesuffix("."))

    def _not_loaded(self, view: View, state: _State) -> Finding:
        if not self.is_managed:
            next_step = "To have labstrap install it, add to the profile: machine: {gpu: {driver: latest}}"
            return Finding("warning", "it has an NVIDIA card, but no driver is loaded", next_step)
        if state.has_nouveau and state.module:
            return self._restart(view, "the cards are still held by nouveau, the driver that came with the system")
        action = "load the driver" + (", which takes a restart, with your consent" if state.has_nouveau else "")
        return missing(action, detail="the driver is not loaded")

    def _restart(self, view: View, detail: str) -> Finding:
        if not self.is_managed:
            return Finding("warning", detail, "Restart the machine, when nobody is using it.")
        return Finding(
            "waiting", detail, f"When nobody is using the machine, run: {view.again} --reboot", fault=NEEDS_RESTART
        )


class GpuProof(Permanent, frozen=True, kw_only=True, tag="gpu_proof"):
    """A check only reads the record of it, so as not to disturb a card that is in use."""

    user: str

    awaits_needs = True
    nested = True

    def query(self) -> Ask:
        return _State.ask()

    def compare(self, view: View) -> Finding:
        state = _State(view)
        if not state.on_bus:
            return _NO_CARD
        version, _, rest = state.proof.partition(" ")
        if state.usable and version == state.loaded and set(state.usable) <= set(state.proved):
            return Finding("ok", f"{counted(len(state.usable), 'card')} computed rightly {rest}")
        action = f"run a small computation on each card, as {self.user}"
        return missing(action, detail="no computation has been tried with this driver and these cards")

    def item(self, view: View) -> Item:
        state = _State(view)
        return self.as_item(
            "gpu_proof", user=self.user, value=state.loaded, names=[" ".join(each) for each in state.usable]
        )

    def signature(self) -> object:
        return "proof"

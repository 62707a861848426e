"""Trying a profile on an imagined member, to find what would be refused on a real one's first day."""

import os
import sys

from bootstrap.engine.wanted import wanted
from bootstrap.errors import Refusal
from bootstrap.facts import Hop, HostFacts, LaptopFacts, LaptopProject, Project
from bootstrap.features import host_entries
from bootstrap.features.context import Context
from bootstrap.profiles.answers import Answers, Layer
from bootstrap.profiles.schema import Pinned
from bootstrap.transport import laptop

_SSH_FAILED = 255
_EXAMPLES = {"remote_path": "/example", "mode": "0755", "port": "22", "version": "3.12", "jump": "none", "number": "1"}


def rehearse(pinned: Pinned, given: Layer) -> list[str]:
    """Returns the keys that a member would be asked for."""
    answers = Answers(pinned, {}, given)
    if forbidden := answers.forbidden():
        raise Refusal(*(f"{_origin(pinned, rule)}{rule}" for rule in forbidden))
    asked = [
        key
        for key, question in answers.applicable().items()
        if key in answers.missing() or (question.asked == "always" and answers.sources[key] == "default")
    ]
    blanked = {key: answers.questions[key].default for key in answers.missing() if answers.sources[key] != "default"}
    # One that is worked out from others is not asked once those are given.
    asked = [
        key
        for key in asked
        if key in blanked or answers.questions[key].asked == "always" or not answers.questions[key].default
    ]
    supplied = {key: answers.questions[key] for key in [*asked, *answers.profile.lookups] if not answers.text(key)}
    examples: Layer = {
        key: (each.choices or [_EXAMPLES.get(each.type, "example")])[0] for key, each in supplied.items()
    }
    # A required answer that the lab has emptied is the member's to give.
    instead = {key: default if default and "{{" not in default else examples[key] for key, default in blanked.items()}
    hop = Hop(alias="example", hostname="example", user="example", port=22, socket="/s/s", known_hosts="", known_as="")
    facts = LaptopFacts(home="/laptop", system=sys.platform, route=[hop], project=LaptopProject("/", Project(), {}))
    answered = Answers(pinned, {"key": "~/.ssh/key", **examples}, given | instead)
    context = Context("example", answered, facts, HostFacts())
    wanted(context)
    _require_usable_options(context)
    return [key for key in asked if key in answered.applicable() and (key != "host" or "cluster" not in asked)]


def _require_usable_options(context: Context) -> None:
    """ssh itself judges their values. It runs none of them for this."""
    for name, value in host_entries.lab_options(context).items():
        said = laptop.run(["ssh", "-G", "-F", os.devnull, f"-o{name}={value}", "example.invalid"])
        if said.status == _SSH_FAILED:
            origins = {key.lower(): origin for key, origin in context.answers.pinned.origins.items()}
            complaint = said.text.strip().rpartition("\n")[2].rpartition("line 0: ")[2]
            raise Refusal(
                f"{origins.get(f'ssh_options.{name.lower()}', 'ssh_options')}: ssh rejects {name}: {complaint}"
            )


def _origin(pinned: Pinned, rule: str) -> str:
    where = pinned.origins.get(f"answers.{rule.split('=')[0].split(':')[0]}")
    return f"{where}: " if where else ""

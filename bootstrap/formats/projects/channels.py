"""Which conda channels are used."""

import re
from typing import NamedTuple

from bootstrap.facts import Choices

_FREE = "conda-forge"
# Anaconda's own, whose terms ask larger organisations to pay: by name, or by their place on any server.
_LICENSED = re.compile(r"defaults|main|anaconda|r|free|pro|msys2|(.*/)?pkgs/(main|r|free|pro|msys2)(/[\w-]*)?")


class Plan(NamedTuple):
    channels: list[str]
    specs: list[str]
    notes: list[str]
    # The channels other than conda-forge or its mirror.
    unusual: list[str]


def is_licensed(channel: str) -> bool:
    return bool(_LICENSED.fullmatch(channel.lower()))


def plan(written: list[str], specs: list[str], choices: Choices, adds_python: bool = True) -> Plan:
    """`written` are a file's channels. The answer's go before them."""
    free, replaced = choices.mirror or _FREE, dict[str, None]()

    def used(channel: str) -> str:
        if is_licensed(channel) and not choices.anaconda:
            replaced[channel] = None
            return free
        return free if channel == _FREE else channel

    named = [each for each in (*choices.channels, *written) if each != "nodefaults"]
    channels = list(map(used, named))
    pairs = [spec.rpartition("::") for spec in specs]
    specs = [f"{used(channel)}::{spec}" if channel else spec for channel, _, spec in pairs]
    # Where conda would add `defaults` by itself.
    if "nodefaults" not in written and _FREE not in named:
        channels.append("defaults" if choices.anaconda else free)
    elif adds_python or not channels:
        channels.append(free)
    allowing = "if your institute has Anaconda's licence, answer anaconda_channels=yes"
    notes = [f"{_FREE} stands in for Anaconda's {', '.join(replaced)} ({allowing})"] if replaced else []
    if replaced and any(re.fullmatch(r"[^=]+=[^=]+=[^=]+", each) for each in specs):
        notes.append("it names exact builds, and those that only Anaconda has will not be found")
    channels = list(dict.fromkeys(channels))
    return Plan(channels, specs, notes, [each for each in channels if each != free])

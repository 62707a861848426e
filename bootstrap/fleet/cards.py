"""The board of GPUs: who holds each card, and which are held but idle."""

import re
from collections import defaultdict
from collections.abc import Iterator

from bootstrap.engine.hosts import in_parallel
from bootstrap.engine.session import Session
from bootstrap.results import Card
from bootstrap.transport import probe
from bootstrap.transport.host import HostLost
from bootstrap.transport.queries import Output
from bootstrap.transport.shell_library import Library

_USE = Library(__file__, "cards.sh").ask("gpu_use")


def read(sessions: list[Session]) -> list[Card]:
    return [card for cards in in_parallel(_on_host, sessions) for card in cards]


def _on_host(session: Session) -> list[Card]:
    try:
        said = probe.probe(session.host, [_USE], lambda _: "")[0][_USE] if session.host else None
    except HostLost:
        return []
    return list(_cards(session.host_label, said.text)) if isinstance(said, Output) else []


def _cards(host: str, text: str) -> Iterator[Card]:
    holders = re.findall(r"(?m)^holder (\S+) (.*)$", text)
    samples = defaultdict(list)
    for index, uuid, load, megabytes, model in re.findall(r"(?m)^card (\d+), (\S+), (.*?), (.*?), (.*)$", text):
        samples[index, uuid, model].append((load, megabytes))
    for (index, uuid, model), seen in samples.items():
        users = sorted({user for card, user in holders if card in (index, uuid)})
        utilization = max((int(load) for load, _ in seen if load.isdigit()), default=None)
        yield Card(
            host=host,
            index=int(index),
            model=model,
            holders=users,
            utilization=utilization,
            megabytes=max((int(megabytes) for _, megabytes in seen if megabytes.isdigit()), default=None),
            is_idle=bool(users) and utilization == 0,
        )

"""The answers of a questionnaire that was stopped before its setup was saved, so that the same command can go on."""

import os
from pathlib import Path

import msgspec
from msgspec import Struct

from bootstrap import locations
from bootstrap.facts import TrustedKey
from bootstrap.profiles import sources
from bootstrap.profiles.answers import Layer
from bootstrap.state import store
from bootstrap.writer import LocalDisk, digest


class Unfinished(Struct, kw_only=True):
    name: str
    given: Layer
    # What was chosen among the things that the host offers.
    found: Layer
    # The questions that have an answer, also where that is the default.
    asked: list[str]
    # The folder of the project that is to be sent.
    project: str
    trusted_keys: dict[str, TrustedKey]


def file_for(target: str, name: str | None) -> Path:
    """Name the file of one call of `setup`, by its target and its --name."""
    is_path = sources.is_location(target) and not sources.is_url(target)
    call = f"{os.path.abspath(target) if is_path else target.lower()} {name or ''}"
    return locations.state_directory() / "unfinished" / f"{digest(os.fsencode(call))[:16]}.json"


def load(file: Path) -> Unfinished | None:
    """Give None also if the file is damaged, or its setup has been made meanwhile. The questions are then asked."""
    try:
        kept = msgspec.json.decode(LocalDisk().read(str(file)) or b"", type=Unfinished)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
    return None if kept.name in store.names() else kept


def save(file: Path, kept: Unfinished) -> None:
    store.write_private(file, msgspec.json.encode(kept))

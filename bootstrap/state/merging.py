"""Joining what two commands have changed in one saved setup, as when two of its projects are sent at once."""

import json
from typing import Any

_ABSENT: Any = object()


def merged(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    """Both began from `base`. Where both have changed one value, ours counts."""
    versions = [json.loads(each) for each in (base, ours, theirs)]
    journals = [{_key_of(run): run for run in each.pop("journal", [])} for each in versions]
    runs = _merged_values(*journals).values()
    journal = sorted(runs, key=lambda run: run.get("number", 0))
    return json.dumps(_merged_values(*versions) | {"journal": journal}, indent=1).encode()


def _key_of(run: dict[str, Any]) -> str:
    """Two runs that began together have one number, and may have one time."""
    first = run["steps"][0]["resource"]["id"] if run.get("steps") else ""
    return f"{run.get('number')} {run['time']} {first}"


def _merged_values(base: Any, ours: Any, theirs: Any) -> Any:
    if ours == base:
        return theirs
    if theirs == base or not (isinstance(ours, dict) and isinstance(theirs, dict)) or _is_whole(ours):
        return ours
    earlier = base if isinstance(base, dict) else {}
    values = {
        key: _merged_values(earlier.get(key, _ABSENT), ours.get(key, _ABSENT), theirs.get(key, _ABSENT))
        for key in {**theirs, **ours}
    }
    return {key: value for key, value in values.items() if value is not _ABSENT}


def _is_whole(value: dict[str, Any]) -> bool:
    """A resource or a run means something only as one command wrote it."""
    return {"id", "place"} <= value.keys() or {"time", "steps"} <= value.keys()

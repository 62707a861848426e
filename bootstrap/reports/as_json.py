"""The JSON form of every command's outcome."""

import json
from typing import Any

import msgspec

FORMAT = 1


def document(**parts: Any) -> str:
    return json.dumps({"format": FORMAT, **msgspec.to_builtins(parts)}, indent=2)

"""The two placeholders of a profile: {{ key }} and {{ key | sh }}. All other text is literal."""

import re
import shlex
from collections.abc import Iterable, Mapping

_PLACEHOLDER = re.compile(r"\{\{\s*([a-z][a-z0-9_]*)\s*(\|\s*sh\s*)?\}\}")


def keys_used(text: str) -> list[str]:
    return [match[1] for match in _PLACEHOLDER.finditer(text)]


def render(text: str, values: Mapping[str, str]) -> str:
    """Fill in the placeholders in one pass, so that a value that looks like a placeholder stays as it is."""

    def value(match: re.Match[str]) -> str:
        found = values.get(match[1], "")
        return shlex.quote(found) if match[2] else found

    return _PLACEHOLDER.sub(value, text)


def filled_lines(lines: Iterable[str], values: Mapping[str, str]) -> list[str]:
    """Fill in each line, and leave out those that use an empty value."""
    return [render(line, values) for line in lines if all(map(values.get, keys_used(line)))]

"""What one role did on one host, or would do, from Ansible's events."""

import difflib
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from bootstrap.formats import diffs

_LINES_OF_A_DIFF = 60
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class RoleAccount:
    def __init__(self, masked: Callable[[str], str]) -> None:
        self._masked = masked
        # By task that changes something, the lines of its diff.
        self.changes: dict[str, list[str]] = {}
        # The task that failed, with Ansible's message.
        self.failure = ""

    def note(self, event: dict[str, Any]) -> None:
        details = event["event_data"]
        if event["event"] not in ("runner_on_ok", "runner_on_failed"):
            return
        task, results = self._masked(details["task"] or details["task_action"]), list(_with_items(details["res"]))
        if changed := [result for result in results if result.get("changed") and not result.get("failed")]:
            lines = [line for result in changed for line in self._diff_of(result)]
            more = [f"({len(lines) - _LINES_OF_A_DIFF} more lines)"] if lines[_LINES_OF_A_DIFF:] else []
            self.changes.setdefault(task, []).extend([*lines[:_LINES_OF_A_DIFF], *more])
        if event["event"] == "runner_on_failed" and not details.get("ignore_errors"):
            failed = [result for result in results if result.get("failed")] or results
            messages = dict.fromkeys(map(_message, failed))
            self.failure = self._masked(f"{task}: {'; '.join(messages)}")

    def _diff_of(self, result: dict[str, Any]) -> Iterator[str]:
        given = result.get("diff") or []
        for diff in given if isinstance(given, list) else [given]:
            yield from (f"#   {diffs.mask(line)}" for line in self._masked(diff.get("prepared", "")).splitlines())
            before, after = (self._masked(_as_text(diff.get(side, ""))).splitlines() for side in ("before", "after"))
            lines = [line for line in list(difflib.unified_diff(before, after, n=0))[2:] if not line.startswith("@@")]
            # The header of the new side may name a temporary file on the laptop.
            asked = result.get("invocation", {})
            name = diff.get("before_header") or result.get("dest") or asked.get("module_args", asked).get("dest")
            yield from [f"#   {self._masked(name).removesuffix(' (content)')}"] if lines and name else []
            yield from (f"{line[0]} {diffs.mask(line[1:])}" for line in lines)


def plain(output: str) -> str:
    return _COLOUR.sub("", output).replace("\r\n", "\n")


def _with_items(result: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A loop's own result only sums up those of its items."""
    items = [each for each in result.get("results") or () if isinstance(each, dict)]
    yield from items or [result]


def _as_text(side: Any) -> str:
    if isinstance(side, dict):
        return "\n".join(f"{key}: {value}" for key, value in side.items())
    return side if isinstance(side, str) else json.dumps(side)


def _message(result: dict[str, Any]) -> str:
    parts = (result.get(key) for key in ("censored", "msg", "stderr", "module_stderr"))
    return " ".join(" ".join(str(part)[-800:] for part in parts if part).split()) or "no reason given"

"""The answers that a host is asked for only once a day."""

import contextlib
import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from bootstrap.state import store
from bootstrap.state.store import Setup
from bootstrap.transport.queries import Ask, Output, Query
from bootstrap.writer import digest

# A little less than a day, so that a daily timer asks at each run.
FRESH_SECONDS = 23 * 3600
# While the site cannot be asked, its last answer stands in for this long.
_KEPT_SECONDS = 30 * 24 * 3600


class Memos:
    """Each answer is a file, named after its host and its script, and as old as the answer."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        # Whether an answer from before this command will do.
        self.takes_earlier = True
        self._in_use: dict[Query, Output] = {}
        self._unsaved: dict[Path, Output] = {}

    def recalled(self, queries: Iterable[Query]) -> dict[Query, Output]:
        """Give the answers of those queries that need not be sent."""
        for query in _daily(queries):
            is_due = self.takes_earlier and query not in self._in_use
            if is_due and (earlier := self._stored(query, FRESH_SECONDS)):
                self._in_use[query] = earlier
        return dict(self._in_use)

    def noted(self, answers: Mapping[Query, object]) -> dict[Query, Output]:
        """Take note of fresh answers, and give those to go by. A failure mends no finding, so the last one stands."""
        for query in _daily(answers):
            answer = answers[query]
            if isinstance(answer, Output) and answer.status == 0:
                self._in_use[query] = self._unsaved[self._file(query)] = answer
            else:
                failure = answer if isinstance(answer, Output) else Output(1, "it gave no answer in time")
                self._in_use[query] = self._stored(query, _KEPT_SECONDS) or failure
        return dict(self._in_use)

    def save(self) -> None:
        # A full disk must not cost the report that says so.
        with contextlib.suppress(OSError):
            for file, answer in self._unsaved.items():
                store.write_private(file, answer.text.encode())
                file.touch()
            for file in store.memos_folder(self._setup.name).glob("*") if self._unsaved else ():
                if _age(file) > _KEPT_SECONDS:
                    file.unlink()
        self._unsaved = {}

    def _file(self, query: Ask) -> Path:
        return store.memos_folder(self._setup.name) / digest(f"{self._setup.login} {query.script}".encode())[:24]

    def _stored(self, query: Ask, most_seconds: int) -> Output | None:
        with contextlib.suppress(OSError):
            if 0 <= _age(self._file(query)) < most_seconds:
                return Output(0, self._file(query).read_text("utf-8", "replace"))
        return None


def _daily(queries: Iterable[Query]) -> list[Ask]:
    return [query for query in queries if isinstance(query, Ask) and query.is_daily]


def _age(file: Path) -> float:
    return time.time() - file.stat().st_mtime

"""What `clean` shows."""

import shlex
from collections.abc import Iterator, Sequence

from bootstrap import locations
from bootstrap.formats import sizes
from bootstrap.formats.diffs import printable
from bootstrap.formats.wording import counted
from bootstrap.projects.space import Item
from bootstrap.reports.style import paint, wrapped

_MOST_KEPT = 8
_INDENT = 11


def preview(items: Sequence[Item], home: str, retired: str, verbose: bool) -> Iterator[str]:
    """List the largest of what stays, and all that would go."""
    kept = sorted((item for item in items if not item.is_freed), key=_largest_first)
    # What labstrap could free at another time is named however small it is, since the member may wonder.
    shown = [
        item
        for rank, item in enumerate(kept)
        if verbose or rank < _MOST_KEPT or item.kind == "cache" or (retired and item.path.endswith(f"/{retired}"))
    ]
    yield from [paint("Stays", "bold"), *(line for item in shown for line in _lines(item, home))] if kept else []
    if rest := [item for item in kept if item not in shown]:
        yield f"{total(rest):>9}  in {counted(len(rest), 'other place')}, which -v lists"
    if any(item.size is None for item in items):
        yield from wrapped("What has a ? holds too many files to be measured in time.", _INDENT)
    if freed := sorted((item for item in items if item.is_freed), key=_largest_first):
        yield from ("", paint("Goes", "bold"), *(line for item in freed for line in _lines(item, home)))
    if any(item.kind == "environment" for item in freed):
        note = "An environment is built again when a project needs it, but without what you installed by hand."
        yield from ("", *wrapped(f"{note} A list of its packages is kept in the folder .logs beside it.", 0))
    if retired:
        yield from ("", *wrapped(f"labstrap forgets the project {retired}, and takes back its module and kernel.", 0))


def outcome(items: Sequence[Item], setup: str, retired: str, dry_run: bool) -> Iterator[str]:
    freed = [item for item in items if item.is_freed]
    if not (freed or retired):
        yield "There is nothing to free that can be made again."
        further = "To give up a project: --retire PROJECT. To delete old jobs' logs: --records DAYS"
        yield from wrapped(further, 0)
    elif dry_run:
        yield f"That would free {total(freed)}. Nothing was changed."
    else:
        yield f"Freed {total(freed)}."
        folders = (item.path for item in items if item.kind == "project" and item.path.endswith(f"/{retired}"))
        for path in folders if retired else ():
            yield from wrapped(
                f"{retired} is retired. To fetch what stays: labstrap pull {setup} {shlex.quote(path)}", 0
            )


def total(items: Sequence[Item]) -> str:
    known = sizes.shown_bytes(sum(item.size or 0 for item in items))
    return f"over {known}" if any(item.size is None for item in items) else known


def _largest_first(item: Item) -> float:
    return -float("inf") if item.size is None else -item.size


def _lines(item: Item, home: str) -> Iterator[str]:
    size = "?" if item.size is None else sizes.shown_bytes(item.size)
    yield printable(f"{size:>9}  {locations.abbreviate(item.path, home)}")
    yield from wrapped(f"{item.about}.", _INDENT) if item.about else []

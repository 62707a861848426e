"""A preview that fits one screen, in plain words. `as_text.preview` has all that is written."""

import itertools
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from bootstrap.formats import diffs
from bootstrap.formats.wording import counted, first_few
from bootstrap.reports import as_text
from bootstrap.reports.style import paint, paragraphs, width
from bootstrap.resources.base import NO_KEY_YET, UNWANTED
from bootstrap.results import Preview, Result

# By place and feature. {paths} are its first few, and {path} the first.
_FEATURES = {
    ("laptop", "ssh"): "Make `ssh {name}` log you in{new_key}",
    ("laptop", "windows"): "Let Windows's own ssh log in too",
    ("laptop", "vscode"): "Prepare your editor for working on the host",
    ("laptop", "kube"): "Connect to the cluster",
    ("laptop", "registry"): "Log in to the registry of container images",
    ("remote", "ssh"): "Let your key log in",
    ("remote", "vscode"): "Give your editor the site's settings",
    ("remote", "home"): "Make your folder {path}",
    ("remote", "caches"): "Keep {paths} on the share, where there is room",
    ("remote", "git"): "Set up git: {paths}",
    ("remote", "python"): "Build your Python environment",
    ("remote", "modules"): "Let one command activate your environment",
    ("remote", "software"): "Build the group's programs",
    ("remote", "containers"): "Prepare the containers: {paths}",
    ("remote", "jobs"): "Write job scripts to start from",
    ("remote", "pods"): "Prepare your pods",
    ("remote", "kube"): "Connect to the cluster",
    ("remote", "registry"): "Log in to the registry of container images",
    **{(place, "tools"): "Install programs: {paths}" for place in ("laptop", "remote")},
    **{(place, "starter"): "Write a starter project" for place in ("laptop", "remote")},
}
# The question below it takes the rest of a small terminal.
_LINES = 21
# The rows that the changes get however long the notes are, the rows of one change, and how many notes are shown.
_FEWEST, _MOST_ROWS, _NAMED = 7, 5, 2


class _Line(NamedTuple):
    host: str | None
    text: str
    # A command or a replacement, which is the last to be left out.
    matters: bool = False


def lines(preview: Preview) -> Iterator[str]:
    """Notes and obstacles are shown whole. Where room is short, changes are left out and counted."""
    changes = [each for each in preview.results if each.action]
    body = [
        line for _, results in itertools.groupby(changes, lambda each: each.host) for line in _of(preview, [*results])
    ]
    more_notes = [f"... and {counted(len(preview.notes) - _NAMED, 'more note')}"] if preview.notes[_NAMED:] else []
    notes = paragraphs([*preview.notes[:_NAMED], *more_notes], 0)
    ending = paragraphs(_ending(preview, len(changes)), 0)
    headings = len({each.host for each in body})
    kept = _fitting(body, max(_LINES - 1 - len(notes) - headings - len(ending), _FEWEST))
    yield from ("", *notes)
    for host, group in itertools.groupby((each for each in body if each in kept), lambda each: each.host):
        yield paint(as_text.place(host), "bold")
        yield from (row for each in group for row in _rows(each))
    if left := [each for each in body if each not in kept]:
        weighty = sum(each.matters for each in left)
        yield f"  ... and {len(left)} more" + (
            f", of which {weighty} run a command or replace something" if weighty else ""
        )
    yield from ending


def _ending(preview: Preview, changes: int) -> Iterator[str]:
    causes = [each for each in as_text.left_open(preview) if not each.blocked_by and each.status != "warning"]
    for each in causes[:_NAMED]:
        detail = each.detail.partition("\n")[0]
        yield f"Not possible yet: {each.reason}" + ("" if detail == each.reason else f": {detail}")
    if causes[_NAMED:]:
        yield f"Not possible yet: {len(causes) - _NAMED} more"
    if preview.assumed:
        yield "The host's part is a guess until the login. You are asked again before anything is replaced."
    undoing = f" To reverse them later: labstrap undo {preview.setup}" if preview.can_be_undone else ""
    yield f"{counted(changes, 'change')} for '{preview.setup}'.{undoing}"


def _fitting(body: list[_Line], room: int) -> list[_Line]:
    if sum(len(_rows(each)) for each in body) <= room:
        return body
    by_weight = sorted(body, key=lambda each: not each.matters)
    heights = itertools.accumulate(len(_rows(each)) for each in by_weight)
    return [each for each, height in zip(by_weight, heights, strict=True) if height < room]


def _of(preview: Preview, results: list[Result]) -> Iterator[_Line]:
    host, groups, singles = results[0].host, defaultdict(list), []
    for each in results:
        feature = (each.place, each.id.partition(".")[0])
        if each.commands:
            first, *rest = "\n".join(each.commands).splitlines()
            more = f" (and {counted(len(rest), 'more line')})" if rest else ""
            singles.append(_Line(host, f"Run: {diffs.mask(first)}{more}", True))
        elif each.intrusive or each.fault == UNWANTED or not preview.can_be_undone:
            singles.append(_Line(host, f"{each.short_path or each.reason}: {each.action}", True))
        else:
            groups[_FEATURES.get(feature) or each.reason.replace("{", "{{").replace("}", "}}") + ": {paths}"].append(
                each
            )
    for text, members in groups.items():
        paths = list(dict.fromkeys(each.short_path for each in members if each.short_path))
        is_new = any(result.fault == NO_KEY_YET for result in members)
        words = {"name": preview.setup, "paths": first_few(paths, 3), "path": "".join(paths[:1])}
        yield _Line(host, text.format(**words, new_key=", with a new key" if is_new else "").removesuffix(": "))
    yield from singles


def _rows(line: _Line) -> list[str]:
    text = diffs.printable(line.text.partition("\n")[0]).expandtabs(1)
    wrapper = textwrap.TextWrapper(width() - 4, max_lines=_MOST_ROWS, placeholder=" ...", break_on_hyphens=False)
    first, *rest = wrapper.wrap(text) or [""]
    return [
        f"  {paint('!', 'yellow') if line.matters else paint('*', 'cyan')} {first}",
        *(f"    {row}" for row in rest),
    ]

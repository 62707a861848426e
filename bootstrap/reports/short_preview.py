"""A preview that fits one screen, in plain words. `as_text.preview` has all that is written."""

import itertools
import shutil
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from bootstrap.formats import diffs
from bootstrap.formats.wording import counted, first_few
from bootstrap.reports import as_text
from bootstrap.reports.style import paint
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


class _Line(NamedTuple):
    host: str | None
    text: str
    # A command or a replacement, which is the last to be left out.
    matters: bool = False


def lines(preview: Preview) -> Iterator[str]:
    changes = [each for each in preview.results if each.action]
    body = [
        line for _, results in itertools.groupby(changes, lambda each: each.host) for line in _of(preview, [*results])
    ]
    causes = [each for each in as_text.left_open(preview) if not each.blocked_by and each.status != "warning"]
    ending = [f"Not possible yet: {each.reason}: {each.detail}" for each in causes[:2]]
    ending += [f"Not possible yet: {len(causes) - 2} more"] if causes[2:] else []
    ending += [
        "The host's part is a guess until the login. You are asked again before anything is replaced."
    ] * preview.assumed
    notes = [
        *preview.notes[:2],
        *([f"... and {counted(len(preview.notes) - 2, 'more note')}"] if preview.notes[2:] else []),
    ]
    room = _LINES - len(notes) - len(ending) - 4
    kept = body if len(body) <= room else sorted(body, key=lambda each: not each.matters)[: room - 1]
    yield ""
    yield from map(_cut, notes)
    for host, group in itertools.groupby((each for each in body if each in kept), lambda each: each.host):
        yield paint(as_text.place(host), "bold")
        yield from (
            f"  {paint('!', 'yellow') if each.matters else paint('*', 'cyan')} {_cut(each.text, 4)}" for each in group
        )
    if left := [each for each in body if each not in kept]:
        weighty = sum(each.matters for each in left)
        yield f"  ... and {len(left)} more" + (
            f", of which {weighty} run a command or replace something" if weighty else ""
        )
    yield from map(_cut, ending)
    yield f"{counted(len(changes), 'change')} for '{preview.setup}'. `labstrap undo {preview.setup}` takes a run back."


def _of(preview: Preview, results: list[Result]) -> Iterator[_Line]:
    host, groups, singles = results[0].host, defaultdict(list), []
    for each in results:
        feature = (each.place, each.id.partition(".")[0])
        if each.commands:
            first, *rest = "\n".join(each.commands).splitlines()
            more = f" (and {counted(len(rest), 'more line')})" if rest else ""
            singles.append(_Line(host, f"Run: {diffs.mask(first)}{more}", True))
        elif each.intrusive or each.fault == UNWANTED:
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


def _cut(text: str, indent: int = 0) -> str:
    width = shutil.get_terminal_size().columns - 1 - indent
    text = diffs.printable(text.partition("\n")[0]).expandtabs(1)
    return text if len(text) <= width else f"{text[: width - 4]} ..."

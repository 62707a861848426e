"""A script that lists its dependencies in a comment (PEP 723), with the lock that uv makes for it."""

import posixpath
import re

from bootstrap.facts import Choices, Project
from bootstrap.formats.projects.pip import Lines
from bootstrap.formats.projects.reading import Files, Reading, Unusable, parse_toml, table_at, texts_at

_BLOCK = re.compile(r"(?m)^# /// script\n(?:#(?: .*)?\n)*?# ///$")


def block_of(text: str) -> str:
    """The comment, which is all that decides the script's environment. It is empty if there is none."""
    found = _BLOCK.search(text)
    return f"{found[0]}\n" if found else ""


def read(files: Files, name: str, choices: Choices) -> Reading:
    name = name.removesuffix(".lock")
    block, lock = block_of(files.get(name) or ""), files.get(f"{name}.lock")
    if not block:
        raise Unusable("it lists no dependencies between the lines `# /// script` and `# ///`")
    document = parse_toml("\n".join(line[2:] for line in block.splitlines()[1:-1]), name)
    listed, lines = texts_at(document, "dependencies"), Lines(files)
    lines.add("\n".join(listed), name)
    needs_uv = lock is not None or bool(table_at(document, "tool", "uv"))
    if needs_uv and choices.no_uv:
        raise Unusable(f"only uv can obey it. {choices.no_uv.rstrip('.')}. The answer wheelhouse_only=no allows uv")
    is_overridden = "override-dependencies" in table_at(document, "tool", "uv")
    project = Project(
        file=name,
        format="script",
        folder=posixpath.dirname(name),
        lock="" if lock is None else f"{posixpath.basename(name)}.lock",
        needs_uv=needs_uv,
        python=str(document.get("requires-python", "")),
        requirements=() if is_overridden else tuple(dict.fromkeys(lines.named)),
    )
    # With nothing that only uv reads, its list is one of plain requirements, which pip can install too.
    step = {"locker": "script", "needs_uv": True} if needs_uv else {"requirements": "\n".join(listed)}
    return Reading(project, step, (document, lock))

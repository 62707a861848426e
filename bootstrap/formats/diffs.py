"""Diffs that are safe to show: our own lines only, with credentials masked."""

import itertools
import re
from collections.abc import Collection

# What the name of a credential holds. A language model's tokenizer and its numbers of tokens are none.
_KEYWORD = r"(?:token(?!i[sz]|s[\w-]{0,64}[\s=:]+\d+\b)|secret|passw(?:or)?d|(?:api|access|wandb)[_-]?key)"
SECRET_NAME = re.compile(rf"(?i){_KEYWORD}(?!s)")
_CREDENTIALS = (
    re.compile(r"(://)[^/\s@:]*:[^/\s@]+(?=@)"),
    re.compile(r"(://[^/\s]*/t/)[\w-]{20,}"),
    # Not a package's version, as in tokenizers==0.15.2.
    re.compile(rf"(?i)({_KEYWORD}\w{{0,64}}[\"']?\s*[=:]\s*)(?!=?\s*\d+\.[\d*])[\"']?[^\s$`]{{4,}}"),
    # A flag with its value as the next word, and a header of HTTP.
    re.compile(rf"(?i)((?<!\S)--[\w-]{{0,64}}?{_KEYWORD}(?:[_-]key)?[ =]|\bBearer )(?![-*])[\"']?[^\s$`]{{8,}}"),
)


def mask(text: str) -> str:
    for pattern in _CREDENTIALS:
        text = pattern.sub(r"\1****", text)
    return text


def printable(text: str) -> str:
    """Control characters made visible, so that a profile or a host cannot redraw the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", lambda match: ascii(match.group())[1:-1], text)


def diff(old: list[str], new: list[str], ours: Collection[str] = ()) -> list[str]:
    """Added and removed lines. A removed line that is not in `ours` is counted, not shown."""
    if not old:
        return [f"+ {mask(line)}" for line in new]
    import difflib

    shown = []
    for tag, old_start, old_end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if tag == "equal":
            continue
        for is_ours, lines in itertools.groupby(old[old_start:old_end], lambda line: line in ours):
            if is_ours:
                shown += [f"- {mask(line)}" for line in lines]
            else:
                shown.append(f"- ({len(list(lines))} line(s) that labstrap did not write; kept in a backup)")
        shown += [f"+ {mask(line)}" for line in new[new_start:new_end]]
    return shown

"""A member's own options for a batch scheduler, from --option or the top of a script.

They are passed on as they were written. They are read only to apply the site's limits, and so that a flag can go first.
"""

import re
import shlex
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from bootstrap.errors import Refusal

# The subject of the options that would move the job's folder or its log.
OURS = "ours"
# The subject of a word that begins the next part of a job which has parts of different sizes.
NEXT_PART = "next part"


class Option(NamedTuple):
    # What it decides, such as time or gpus. Empty for one that labstrap only passes on.
    subject: str
    # Its usual spelling.
    flag: str
    value: str
    words: tuple[str, ...]


class Line(NamedTuple):
    """One of the comments at the top of a script."""

    text: str
    options: Sequence[Option] = ()


class Grammar:
    """The options of one scheduler that matter to labstrap."""

    def __init__(
        self,
        subjects: Mapping[str, Sequence[str]],
        switches: Collection[str] = (),
        separators: Collection[str] = (),
    ) -> None:
        """`subjects` has the options for each subject. Each option is its spellings, the usual one first."""
        self._known = {
            spelling: (subject, option.split()[0])
            for subject, options in subjects.items()
            for option in options
            for spelling in option.split()
        }
        self._switches = switches
        self._separators = separators

    def read(self, words: Sequence[str]) -> list[Option]:
        options: list[Option] = []
        rest = list(words)
        while rest:
            word = rest.pop(0)
            if word.lower() in self._separators:
                options.append(Option(NEXT_PART, word, "", (word,)))
            elif word.startswith("-"):
                options.append(self._option(word, rest))
            else:
                next_step = "Put a value that has spaces in quotes, and a remark after #."
                raise Refusal(f"'{word}' among the scheduler's options belongs to none of them", next_step=next_step)
        return options

    def _option(self, word: str, rest: list[str]) -> Option:
        """Read an option, and take its value from the rest if that is a word of its own."""
        spelling, value = self._spelling(word)
        subject, flag = self._known.get(spelling, ("", word.partition("=")[0]))
        if spelling:
            takes_next = value is None and flag not in self._switches
        else:
            takes_next = "=" not in word and bool(rest) and not rest[0].startswith("-")
        if takes_next and rest:
            value = rest.pop(0)
            return Option(subject, flag, value, (word, value))
        return Option(subject, flag, value or "", (word,))

    def _spelling(self, word: str) -> tuple[str, str | None]:
        """Find a known option in any of getopt's forms: --time=5, --time 5, --tim=5 and -t5."""
        name, equals, value = word.partition("=")
        if word.startswith("--") and len(name) > 3:
            spelling = min((known for known in self._known if known.startswith(name)), key=len, default="")
            return spelling, value if equals else None
        if word in self._known:
            return word, None
        return (word[:2], word[2:]) if word[:2] in self._known else ("", None)


def top_of(script: str, directive: str, grammar: Grammar) -> list[Line]:
    """Read a script's comments up to its first command. As for a scheduler, a directive must begin its line."""
    lines = []
    for number, text in enumerate(script.split("\n"), 1):
        if text.strip() and not text.lstrip().startswith("#"):
            break
        if text.startswith(directive):
            words = _split(text.removeprefix(directive), f"line {number} of the script", comments=True)
            lines.append(Line(text, grammar.read(words)))
        elif text.startswith("#") and not text.startswith("#!"):
            lines.append(Line(text))
    return lines


def edited(line: Line, directive: str, edit: Callable[[Option], Option | None]) -> Line:
    """Change or drop some options of a line. One in which nothing changes keeps its very text."""
    options = [kept for option in line.options if (kept := edit(option))]
    if options == list(line.options):
        return line
    return Line(f"{directive} {' '.join(map(written, options))}" if options else "", options)


def written(option: Option) -> str:
    """Write an option for a script's line, which knows quotes, backslashes and comments."""
    return " ".join(map(_quoted, option.words))


def of_flag(text: str) -> list[str]:
    """Split the text of an --option. `--comment=two words` is one word, and `-C a100` two."""
    if not text.startswith("-"):
        raise Refusal(f"--option: '{text}' is no option", next_step="Give it with its dashes: --option=--qos=long")
    return [text] if re.match(r"--[\w-]+=", text) else _split(text, "--option")


def _quoted(word: str) -> str:
    return word if re.fullmatch(r"[^\s\\\"'#]+", word) else '"' + re.sub(r'["\\]', r"\\\g<0>", word) + '"'


def _split(text: str, where: str, comments: bool = False) -> list[str]:
    try:
        return shlex.split(text, comments)
    except ValueError:
        raise Refusal(f"{where} has a quote that is not closed", next_step="Close it, and try again.") from None

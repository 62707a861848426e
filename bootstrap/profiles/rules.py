"""The checks of single values that validation is made of."""

import re
from collections.abc import Callable, Iterable, Iterator

from bootstrap.errors import did_you_mean
from bootstrap.formats import templates
from bootstrap.profiles import values
from bootstrap.profiles.answers import CONDITION
from bootstrap.profiles.question import AnswerType, Question

# The dotted key of the value at fault, and the cause.
Mistake = tuple[str, str]


def of_type(kind: AnswerType) -> Callable[[str], object]:
    return lambda value: values.normalise(Question(type=kind), value)


def by_rule(key: str, value: str, rule: Callable[[str], object]) -> Iterator[Mistake]:
    try:
        if value:
            rule(value)
    except ValueError as error:
        yield key, str(error)


def patterns(key: str, texts: Iterable[str]) -> Iterator[Mistake]:
    for pattern in texts:
        try:
            re.compile(pattern)
        except re.error as error:
            yield key, f"'{pattern}' is not a regular expression: {error}"


def placeholders(key: str, text: str, known: list[str]) -> Iterator[Mistake]:
    for name in templates.keys_used(text):
        if name not in known:
            hint = f"{did_you_mean(name, known)} For literal text, set template: false."
            yield key, f"{{{{ {name} }}}} is not the name of an answer. {hint}"


def condition(key: str, text: str, known: list[str]) -> Iterator[Mistake]:
    for clause in filter(None, text.split(" and ")):
        match = CONDITION.fullmatch(clause)
        if match is None:
            yield key, f"'{clause}' should be KEY, KEY=VALUE or KEY!=VALUE"
        elif match[1] not in known:
            yield key, f"'{match[1]}' is not the name of an answer. {did_you_mean(match[1], known)}"


def with_groups(key: str, pattern: str, *needed: str) -> Iterator[Mistake]:
    if found := list(patterns(key, [pattern])):
        yield from found
    elif lacking := [name for name in needed if name not in re.compile(pattern).groupindex]:
        yield key, f"the pattern needs {' and '.join(f'a group (?P<{name}>...)' for name in lacking)}"

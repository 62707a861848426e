"""Prints the reference of commands, answers and profile keys. It fails if one of them has no meaning."""

import re
import sys
import typing
from collections.abc import Iterable, Iterator
from pathlib import Path

import click
import msgspec
import yaml

from bootstrap.cli.main import labstrap
from bootstrap.profiles import loading, sources
from bootstrap.profiles.question import Question, Section
from bootstrap.profiles.schema import Profile

Row = tuple[str, ...]

MEANINGS = Path(__file__).parent.parent / "docs/meanings.yml"
ANSWERS = """
Give an answer with `--set KEY=VALUE`, or under `answers:` in a [profile](profiles.md#answers). A site may change a
default; `labstrap sites SITE` shows its own."""
KEYS = """
[Profiles](profiles.md) shows them in use. NAME is a name that you choose, and `[]` marks a list. A condition is
[written as in `when`](profiles.md#placeholders-and-conditions)."""
ITEMS = """
The [role `files`](ansible.md#using-one-role) passes its list `wanted` to the module `labstrap_files`. Every item has
`id`, `kind` and `path`, and may have `needs` and `state: absent`. Modes are octal text. An unknown key gets a warning.

The module answers in `labstrap_outcomes`. Each item's `status` is `changed`, `unchanged`, `failed`, `left_alone`, or
`held` if it needs an item that failed. `displaced` is the new name of what was in the way."""
# Sections that have the keys of another, and list only their further ones.
EXTENDING = {"machine.resources[].": "resources[]", "machine.groups.NAME.": "machine"}
# Help that begins so gives an example or a default, and no meaning.
NO_MEANING = re.compile(r"$|Default|Such as|On |For each")
DEFAULT = re.compile(r"Default: .*")


class Meanings:
    """Those of meanings.yml, and what is lacking or left over there."""

    def __init__(self) -> None:
        self.written: dict[str, dict[str, str]] = yaml.safe_load(MEANINGS.read_text())
        self.unused = {(section, name) for section, names in self.written.items() for name in names}
        self.lacking: set[tuple[str, str]] = set()

    def of(self, section: str, name: str, is_needed: bool = True) -> str:
        self.unused.discard((section, name))
        meaning = self.written[section].get(name) or ""
        if is_needed and not meaning:
            self.lacking.add((section, name))
        return meaning

    def problems(self) -> list[str]:
        return [
            *(f"{section}: give {name} a meaning" for section, name in sorted(self.lacking)),
            *(f"{section}: {name} no longer exists; delete it" for section, name in sorted(self.unused)),
        ]


def table(columns: Row, rows: Iterable[Row]) -> list[str]:
    lines = [columns, ["---"] * len(columns), *([cell.replace("|", "\\|") for cell in row] for row in rows)]
    return ["", *(f"| {' | '.join(line)} |" for line in lines)]


def options(command: click.Command, context: click.Context, meanings: Meanings) -> Iterator[Row]:
    for option in command.params:
        if isinstance(option, click.Option) and option.name != "verbose" and not option.hidden:
            flags, _ = option.get_help_record(context) or ("", "")
            own = option.help or ""
            is_needed = bool(NO_MEANING.match(own))
            meaning = meanings.of("options", max(option.opts, key=len), is_needed)
            sentences = [meaning, *DEFAULT.findall(own)] if is_needed else [own]
            bounds = option.type if isinstance(option.type, click.IntRange) else click.IntRange()
            limits = [f"It can be from {bounds.min} to {bounds.max}."] if bounds.max else []
            yield f"`{flags.replace('INTEGER RANGE', 'NUMBER')}`", " ".join([*sentences, *limits])


def commands(group: click.Group, parent: click.Context, meanings: Meanings) -> Iterator[str]:
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        assert command and command.help, f"the command {name} has no help"
        context = click.Context(command, info_name=name, parent=parent)
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
        yield from ("", f"### {context.command_path}", "", f"`{usage}`", "", " ".join(command.help.split()))
        if rows := list(options(command, context, meanings)):
            yield from table(("Option", "Meaning"), rows)
        if isinstance(command, click.Group):
            yield from commands(command, context, meanings)


def answer(key: str, question: Question, name: str, meanings: Meanings) -> Row:
    default = question.default if isinstance(question.default, str) else ", ".join(question.default)
    return (
        f"`{key}`",
        ", ".join(question.choices) or question.type.replace("yes_no", "yes, no").replace("_", " "),
        f"`{default}`" if default else "",
        meanings.of("answers", name),
    )


def answers(meanings: Meanings) -> Iterator[str]:
    columns, common = ("Answer", "Takes", "Default", "Meaning"), loading.load("generic").profile.questions
    yield from ("", "### Every site")
    yield from table(columns, (answer(key, question, key, meanings) for key, question in common.items()))
    for site in sources.site_names():
        profile = loading.load(site).profile
        own = {key: each for key, each in profile.questions.items() if key not in common}
        # A retired site continues under another's name, and has that one's answers.
        if own and profile.name == site:
            yield from ("", f"### {site}")
            yield from table(columns, (answer(key, each, f"{site}.{key}", meanings) for key, each in own.items()))


def keys(section: type[Section], meanings: Meanings, prefix: str = "") -> Iterator[Row]:
    like, inherited = EXTENDING.get(prefix), section.__mro__[1].__struct_fields__
    if like:
        yield f"`{prefix[:-1]}`", f"as `{like}`", "", meanings.of("keys", prefix[:-1])
    for field in (each for each in msgspec.structs.fields(section) if not (like and each.name in inherited)):
        name, kind = prefix + field.encode_name, field.type
        if type(None) in typing.get_args(kind):
            kind = typing.get_args(kind)[0]
        while typing.get_origin(kind) in (dict, list):
            name, kind = name + (".NAME" if typing.get_origin(kind) is dict else "[]"), typing.get_args(kind)[-1]
        if not (isinstance(kind, type) and issubclass(kind, Section)):
            choices = ", ".join(typing.get_args(kind)) if typing.get_origin(kind) is typing.Literal else ""
            takes = choices or {int: "number", bool: "yes, no"}.get(kind, "text")
            has_default = field.default not in (msgspec.NODEFAULT, "", None, False, -1)
            default = "yes" if field.default is True else field.default
            yield f"`{name}`", takes, f"`{default}`" if has_default else "", meanings.of("keys", name)
        elif prefix.startswith("clusters") and field.name in Profile.__struct_fields__:
            yield f"`{name}`", f"as `{field.name}`", "", meanings.of("keys", name)
        else:
            yield from keys(kind, meanings, f"{name}.")


def items(meanings: Meanings) -> Iterator[str]:
    for section, columns in (("item_kinds", ("Kind", "Keys")), ("item_keys", ("Optional key", "Meaning"))):
        names = meanings.written[section]
        yield from table(columns, ((re.sub(r"\w+", r"`\g<0>`", name), meanings.of(section, name)) for name in names))


def main() -> None:
    meanings = Meanings()
    lines = [
        "# Reference",
        "",
        "This page lists every [command](#commands), [answer](#answers) and [profile key](#profile-keys). It is",
        "written by `scripts/reference`. Each command also takes `--help`, and `-v` for more detail.",
        *("", "## Commands", *commands(labstrap, click.Context(labstrap, info_name="labstrap"), meanings)),
        *("", "## Answers", ANSWERS, *answers(meanings)),
        *("", "## Profile keys", KEYS, *table(("Key", "Takes", "Default", "Meaning"), keys(Profile, meanings))),
        *("", "## Items of the Ansible role `files`", ITEMS, *items(meanings)),
    ]
    if problems := meanings.problems():
        sys.exit("\n".join(f"docs/meanings.yml: {problem}" for problem in problems))
    sys.stdout.write("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()

"""Prints the reference of commands, answers and profile keys."""

import json
import sys
import typing

import click
import msgspec

from bootstrap.cli.main import labstrap
from bootstrap.profiles import loading, sources
from bootstrap.profiles.question import Section
from bootstrap.profiles.schema import Profile


def table(columns, rows):
    lines = [columns, ["---"] * len(columns), *([cell.replace("|", "\\|") for cell in row] for row in rows)]
    return ["", *(f"| {' | '.join(line)} |" for line in lines)]


def commands(command, name, parent=None):
    context = click.Context(command, info_name=name, parent=parent)
    if parent:
        yield from (
            "",
            f"### {context.command_path}",
            "",
            f"`{context.command_path} {' '.join(command.collect_usage_pieces(context))}`",
        )
        yield from ("", " ".join(command.help.split()))
        options = [
            each.get_help_record(context)
            for each in command.params
            if isinstance(each, click.Option) and each.name != "verbose"
        ]
        if rows := [(f"`{flags}`", meaning) for flags, meaning in filter(None, options)]:
            yield from table(["Option", "Meaning"], rows)
    for child in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(context, child), child, context)


def answers():
    common = loading.load("generic").profile.questions
    for site in ["generic", *(name for name in sources.site_names() if name != "generic")]:
        questions = loading.load(site).profile.questions
        own = {key: each for key, each in questions.items() if site == "generic" or key not in common}
        rows = [
            (
                f"`{key}`",
                ", ".join(each.choices) or each.type,
                f"`{json.dumps(each.default)}`" * bool(each.default),
                f"{each.prompt.rstrip('?')}. {each.help}".strip(),
            )
            for key, each in own.items()
        ]
        if rows:
            yield from (
                "",
                f"### {'Every site' if site == 'generic' else site}",
                *table(["Answer", "Takes", "Default", "Meaning"], rows),
            )


def keys(section, prefix=""):
    for field in msgspec.structs.fields(section):
        name, kind = prefix + field.name, field.type
        while typing.get_origin(kind) in (dict, list):
            name, kind = name + (".NAME" if typing.get_origin(kind) is dict else "[]"), typing.get_args(kind)[-1]
        if isinstance(kind, type) and issubclass(kind, Section):
            is_repeated = prefix.startswith("clusters") and field.name in Profile.__struct_fields__
            yield from [(f"`{name}`", f"as `{field.name}`", "")] if is_repeated else keys(kind, f"{name}.")
        else:
            choices = ", ".join(typing.get_args(kind)) if typing.get_origin(kind) is typing.Literal else ""
            has_default = field.default not in (msgspec.NODEFAULT, "", None, False, -1)
            yield (
                f"`{name}`",
                choices or {int: "number", bool: "yes or no"}.get(kind, "text"),
                f"`{field.default}`" * has_default,
            )


lines = [
    "# Reference",
    "",
    "Written by `scripts/reference`. Every command also takes `-v`.",
    "",
    "## Commands",
    *commands(labstrap, "labstrap"),
]
lines += ["", "## Answers", "", "A site may change a default; `labstrap sites SITE` shows its own.", *answers()]
lines += [
    "",
    "## Profile keys",
    "",
    "[Profiles](profiles.md) explains them.",
    *table(["Key", "Takes", "Default"], keys(Profile)),
]
sys.stdout.write("\n".join(lines) + "\n")

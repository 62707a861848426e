"""A profile's `env`, written for Lmod, for Tcl Environment Modules, and for each shell.

The variables that a value uses are read when it is set, so a job's own work too. If one is unset, so is the setting:
an unset $SCRATCH must not turn $SCRATCH/cache into /cache. The same holds for an empty answer.
"""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from bootstrap.features.context import Context
from bootstrap.formats import quoting, templates, variables
from bootstrap.formats.variables import Value, Variable

_OF_A_JOB = re.compile(r"(SLURM|PBS|SGE|LSB|JOB|CUDA_VISIBLE)_\w+|TMPDIR|NSLOTS")


class Setting(NamedTuple):
    name: str
    value: Value
    # FOLDER:$PATH and $PATH:FOLDER add to a list, which unloading a module can take back.
    how: Literal["set", "prepend", "append"]

    @property
    def needs(self) -> list[str]:
        return [name for name in variables.names(self.value) if name != self.name]

    def joined(self, quote: Callable[[str], str], variable: str, separator: str = "") -> str:
        words = (variable.replace("@", each.name) if isinstance(each, Variable) else quote(each) for each in self.value)
        return separator.join(words) or quote("")


def settings(context: Context) -> list[Setting]:
    found: dict[str, Setting] = {}
    placeholders = context.placeholders() if context.profile.env else {}
    for name, written in context.profile.env.items():
        if not all(map(placeholders.get, templates.keys_used(written))):
            continue
        value: Value = []
        for part in variables.parts(written.strip()):
            if isinstance(part, str):
                # An answer that begins the value may be a path from the home or a variable. The rest stays text.
                text = context.filled(part)
                is_path = not value and part.startswith("{{") and (text[:2] == "~/" or variables.starts_with_one(text))
                value.append(context.path(text) if is_path else text)
            else:
                value += found[part.name].value if part.name in found and found[part.name].how == "set" else [part]
        found[name] = _setting(name, value)
    return list(found.values())


def _setting(name: str, value: Value) -> Setting:
    if value[1:] and value[-1] == Variable(name) and isinstance(text := value[-2], str) and text.endswith(":"):
        return Setting(name, [*value[:-2], text[:-1]], "prepend")
    if value[1:] and value[0] == Variable(name) and isinstance(text := value[1], str) and text.startswith(":"):
        return Setting(name, [text[1:], *value[2:]], "append")
    return Setting(name, value, "set")


def expected_at_login(context: Context) -> dict[str, tuple[str, ...]]:
    """The settings that do not rest on a job's variables, each with the variables that it uses."""
    listed = {name.removeprefix("$") for name in context.profile.jobs.variables}
    return {
        each.name: tuple(each.needs)
        for each in settings(context)
        if not any(name in listed or _OF_A_JOB.fullmatch(name) for name in each.needs)
    }


def in_lua(context: Context) -> Iterator[str]:
    for each in settings(context):
        function = "pushenv" if each.how == "set" else f"{each.how}_path"
        value = each.joined(quoting.lua, '(os.getenv("@") or "")', " .. ")
        line = f'{function}("{each.name}", {value})'
        condition = " and ".join(f'os.getenv("{name}")' for name in each.needs)
        yield f"if {condition} then {line} end" if condition else line


def in_tcl(context: Context) -> Iterator[str]:
    for each in settings(context):
        command = "setenv" if each.how == "set" else f"{each.how}-path"
        reading = "[lindex [array get ::env @] 1]"
        line = f'{command} {each.name} "{each.joined(lambda text: quoting.tcl(text)[1:-1], reading)}"'
        condition = " && ".join(f"[info exists ::env({name})]" for name in each.needs)
        yield f"if {{{condition}}} {{{line}}}" if condition else line


def in_shell(context: Context, dialect: str) -> list[str]:
    return list(map({"sh": _in_sh, "fish": _in_fish, "csh": _in_csh}[dialect], settings(context)))


def _in_sh(each: Setting) -> str:
    name, value = each.name, each.joined(quoting.sh, '"${@-}"')
    value = {"set": value, "prepend": f'{value}"${{{name}:+:${name}}}"', "append": f'"${{{name}:+${name}:}}"{value}'}[
        each.how
    ]
    return " || ".join([*(f'[ -z "${{{need}-}}" ]' for need in each.needs), f"export {name}={value}"])


def _in_fish(each: Setting) -> str:
    name, value = each.name, each.joined(quoting.fish, '"$@"')
    lists = {"prepend": f"(string join : -- {value} ${name})", "append": f"(string join : -- ${name} {value})"}
    line, condition = f"set -gx {name} {lists.get(each.how, value)}", "; and ".join(f"set -q {n}" for n in each.needs)
    return f"if {condition}; {line}; end" if condition else line


def _in_csh(each: Setting) -> str:
    name, value, old = each.name, each.joined(quoting.csh, '"`printenv @`"'), f'"`printenv {each.name}`"'
    line = f"setenv {name} {value}"
    if each.how != "set":
        both = f"{value}:{old}" if each.how == "prepend" else f"{old}:{value}"
        line = f"if ($?{name}) setenv {name} {both}\nif (! $?{name}) {line}"
    condition = " && ".join(f"$?{need}" for need in each.needs)
    return f"if ({condition}) then\n{line}\nendif" if condition else line

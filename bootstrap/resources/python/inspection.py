"""Having an environment's own Python look at it."""

import functools
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from bootstrap.formats.wording import first_few
from bootstrap.transport.login_shell import in_login_shell, loading
from bootstrap.transport.queries import Ask

Action = Literal["look", "try", "prove", "verify", "test"]
# "try" imports within the one look at the host, if that is quick, and says whether the record still holds.
AS_RECORDED, _SECONDS_TO_TRY = "labstrap-as-recorded", 6
_ANSWER = "labstrap-inspection="


class Inspection(Struct):
    # By a package's key, such as pip:numpy or conda:zstd.
    faults: dict[str, str]
    installed: dict[str, str]
    # By package, "ok" or its error, from the last time that they were imported.
    imports: dict[str, str] | None
    lost_links: list[str]
    is_unfinished: bool
    sees_user_site: bool

    def versions(self, manager: str) -> dict[str, str]:
        return {key.partition(":")[2]: each for key, each in self.installed.items() if key.startswith(f"{manager}:")}


def command(python: str, action: Action, roots: Sequence[str]) -> str:
    """`python` is a word for the shell."""
    return f"printf %s {shlex.quote(_source())} | (cd / && exec {python} -B - {shlex.join([action, *roots])})"


def ask(environment: str, modules: tuple[str, ...], action: Action, roots: Sequence[str]) -> Ask:
    python = shlex.quote(f"{environment}/bin/python")
    limit = f"timeout {_SECONDS_TO_TRY} " if action == "try" else ""
    text = f"[ -s {python} ] || exit 0\n{command(limit + python, action, roots)}"
    script = in_login_shell(f"{loading(modules)}\n{text}") if modules else text
    return Ask(script, touches=f"{action} {environment}")


def parse(said: str) -> Inspection | None:
    """None if its Python did not get that far."""
    answer = said.partition(_ANSWER)[2].partition("\n")[0]
    return msgspec.json.decode(answer, type=Inspection) if answer else _of_r_library(said)


def _of_r_library(said: str) -> Inspection | None:
    """From the lines of r_library.sh, and those of R if it has loaded the packages."""
    if not (recorded := re.search(r"(?m)^labstrap-r loaded ?(.*)", said)):
        return None
    try:
        imports = msgspec.json.decode(recorded[1], type=dict[str, str])
    except msgspec.DecodeError:
        imports = None
    faults = {f"r:{name}": why for name, why in re.findall(r"(?m)^labstrap-r fault (\S+) (.*)", said)}
    for name, result in re.findall(r"(?m)^labstrap-loaded (\S+) (.*)", said):
        # Either way a build follows, which puts the news on record.
        if (result == "ok") != ((imports or {}).get(name) == "ok"):
            faults.setdefault(
                f"r:{name}", "is not on record as loading" if result == "ok" else f"does not load: {result}"
            )
    return Inspection(faults, {}, imports, [], "labstrap-r unfinished" in said, False)


def is_too_old(said: str) -> bool:
    return "SyntaxError" in said and _ANSWER not in said


def described(faults: dict[str, str]) -> str:
    named = [f"{key.partition(':')[2]} {why}" for key, why in faults.items()]
    return first_few(named, 4, "; ")


@functools.cache
def _source() -> str:
    return (Path(__file__).parents[2] / "installer" / "inspection.py").read_text()

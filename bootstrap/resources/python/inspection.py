"""Having an environment's own Python look at it."""

import functools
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
    return msgspec.json.decode(answer, type=Inspection) if answer else None


def is_too_old(said: str) -> bool:
    return "SyntaxError" in said and _ANSWER not in said


def described(faults: dict[str, str]) -> str:
    named = [f"{key.partition(':')[2]} {why}" for key, why in faults.items()]
    return first_few(named, 4, "; ")


@functools.cache
def _source() -> str:
    return (Path(__file__).parents[2] / "installer" / "inspection.py").read_text()

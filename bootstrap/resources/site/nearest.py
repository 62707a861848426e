"""What to offer in place of a name that the site no longer has."""

import difflib
from collections.abc import Collection

from msgspec import Struct

from bootstrap.formats import quoting
from bootstrap.formats.wording import first_few
from bootstrap.resources.base import View


class Use(Struct, frozen=True, omit_defaults=True):
    """A name that a setup uses, and where it comes from."""

    name: str
    # The key of the answer that holds it. It is empty if only the profile can change it.
    answer: str = ""
    is_from_profile: bool = True


def nearest(name: str, choices: Collection[str]) -> str:
    """Give the choice that is most like the name. Another version of the same module goes first."""
    versions = [each for each in choices if each.partition("/")[0].lower() == name.partition("/")[0].lower()]
    cutoff = 0 if versions or len(choices) == 1 else 0.5
    return "".join(difflib.get_close_matches(name, versions or sorted(choices), n=1, cutoff=cutoff))


def offer(name: str, choices: Collection[str]) -> str:
    """Write the end of the sentence that says that a name is gone."""
    if found := nearest(name, choices):
        return f"; the nearest is {found}"
    return f"; there are {first_few(sorted(choices))}" if choices else ""


def advice(view: View, use: Use, value: str) -> str:
    """Say how to go over to another name. `value` is the answer's new one, or empty if there is none to offer."""
    telling = f"Tell whoever keeps your profile that it still names {use.name}."
    if not use.answer:
        return f"{telling} When it is mended, run: {view.again}"
    command = f"{view.again} --set {quoting.sh(f'{use.answer}={value}') if value else f'{use.answer}=NAME'}"
    return f"{telling} Until then: {command}" if use.is_from_profile else f"To go on: {command}"

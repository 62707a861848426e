"""Asking which site, profile or saved setup a command is about."""

import os

from bootstrap import locations
from bootstrap.cli import prompts
from bootstrap.errors import Refusal
from bootstrap.formats.diffs import printable
from bootstrap.profiles import loading, sources, values
from bootstrap.state import store
from bootstrap.transport.user_config import UserConfig

_PROFILE, _AGAIN = "/profile", "/again/"


def choose() -> tuple[str, str | None]:
    """Returns the target and, for a site whose own name is taken, the new setup's name."""
    titles = {name: f"Resume or repair my setup '{name}'" for name in store.names()}
    titles[_PROFILE] = "My lab gave me a profile (a file, or a web or git address)"
    for site, title in sites().items():
        titles |= {_AGAIN + site: f"{title}: a further setup"} if site in titles else {site: title}
    target = prompts.select("Where do you want to work?", titles)
    if target.startswith(_AGAIN):
        site = target.removeprefix(_AGAIN)
        return site, ask_name([f"{site}{number}" for number in range(2, 10)])
    if target != _PROFILE:
        return target, None
    return _as_location(prompts.text("The profile's path or address", "", _problem_with_profile)), None


def ask_name(suggestions: list[str]) -> str:
    """Ask for a new setup's name. The first suggestion that is free is filled in."""
    taken = {*store.names(), *UserConfig(locations.home(), "").aliases()}

    def problem(typed: str) -> str:
        if not values.NAME.fullmatch(typed):
            return "use up to 32 lower-case letters, digits, - and _"
        return "you have a setup or an ssh Host of that name already" if typed in taken else ""

    usual = next((each for each in suggestions if not problem(each)), "")
    return prompts.text("What do you want to call it", usual, problem, "You will log in with `ssh` and this name.")


def sites() -> dict[str, str]:
    profiles = (loading.load(name).profile for name in sources.site_names())
    return {site.name: site.title for site in sorted(profiles, key=lambda site: not site.sources) if not site.notice}


def _as_location(typed: str) -> str:
    # A file dragged into a terminal arrives in quotes.
    location = typed.strip().strip("'\"")
    return location if sources.is_location(location) else f"./{location}"


def _problem_with_profile(typed: str) -> str:
    location = _as_location(typed)
    if sources.is_url(location):
        return ""
    try:
        sources.read(os.path.expanduser(location))
    except Refusal as refusal:
        return printable(refusal.problems[0])
    return ""

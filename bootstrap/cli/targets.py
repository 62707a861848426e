"""Asking which site, profile or saved setup a command is about."""

import os

from bootstrap.cli import prompts
from bootstrap.errors import Refusal
from bootstrap.formats.diffs import printable
from bootstrap.profiles import loading, sources
from bootstrap.state import store

_PROFILE = "/profile"


def choose() -> str:
    titles = {name: f"Resume or repair my setup '{name}'" for name in store.names()}
    titles[_PROFILE] = "My lab gave me a profile (a file, or a web or git address)"
    titles |= {name: title for name, title in sites().items() if name not in titles}
    target = prompts.select("Where do you want to work?", titles)
    if target != _PROFILE:
        return target
    return _as_location(prompts.text("The profile's path or address", "", _problem_with_profile))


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

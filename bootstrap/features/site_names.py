"""Where a name that the site may withdraw comes from, so that a report can say who can change it, and how."""

from bootstrap.features.context import Context
from bootstrap.resources.site.nearest import Use


def use_of(context: Context, name: str, *keys: str) -> Use:
    """Describe a name, which one of the answers with these keys may hold."""
    answers = context.answers
    for key in keys:
        if key in answers.questions and name in answers.items(key):
            return Use(name, key, is_from_profile=answers.sources[key] in ("lab", "default"))
    return Use(name)

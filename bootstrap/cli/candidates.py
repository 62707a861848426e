"""What Tab offers for an argument or an option. Each uses only what the laptop knows, and contacts nothing."""

from typing import TYPE_CHECKING

import click

from bootstrap.cli import setup_argument

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

    from bootstrap.profiles.question import Question


def saved_names(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    from bootstrap.state import outlines

    return [name for name in outlines.names() if name.startswith(typed)]


def complete_sites(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    from bootstrap.profiles import sources

    return [name for name in sources.site_names() if name.startswith(typed)]


def complete_targets(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    return list(dict.fromkeys([*saved_names(context, parameter, typed), *complete_sites(context, parameter, typed)]))


def complete_job_ids(context: click.Context, _: click.Parameter, typed: str) -> list["CompletionItem"]:
    """Offer the jobs of the setup that is meant, the latest first."""
    from click.shell_completion import CompletionItem

    from bootstrap.state import known_jobs

    setups = setup_argument.meant(context)
    jobs = known_jobs.of(setups[0]) if len(setups) == 1 else {}
    return [CompletionItem(job, help=name) for job, name in reversed(jobs.items()) if job.startswith(typed)]


def complete_projects(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    from bootstrap.state import outlines

    return sorted({name for setup in outlines.of_all() for name in setup.projects if name.startswith(typed)})


def complete_answers(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    return [key for key in _questions(context) if key.startswith(typed)]


def complete_settings(context: click.Context, _: click.Parameter, typed: str) -> list["CompletionItem"]:
    """Offer `KEY=`, and after it the answer's choices."""
    from click.shell_completion import CompletionItem

    questions, (key, equals, _value) = _questions(context), typed.partition("=")
    if not equals:
        return [
            CompletionItem(f"{name}=", help=each.prompt) for name, each in questions.items() if name.startswith(key)
        ]
    question = questions.get(key)
    choices = [] if question is None else ["yes", "no"] if question.type == "yes_no" else question.choices
    return [CompletionItem(f"{key}={choice}") for choice in choices if f"{key}={choice}".startswith(typed)]


def _questions(context: click.Context) -> dict[str, "Question"]:
    """Give those of the setup or site on the command line. A lab's profile is not read, since it may be an address."""
    from bootstrap.profiles import loading, sources
    from bootstrap.state import store

    # click leaves the arguments unread while an option still lacks its value.
    target = context.params.get("target") or next(iter(context.args), "")
    if target in store.names():
        questions = store.load(target).inputs.pinned.profile.questions
    else:
        questions = loading.load(target if target in sources.site_names() else "generic").profile.questions
    if context.command.name != "sync":
        return questions
    from bootstrap.projects.choosing import OWN_ANSWERS

    return {key: each for key, each in questions.items() if key in OWN_ANSWERS}

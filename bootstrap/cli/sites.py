"""labstrap sites"""

from collections.abc import Iterator

import click

from bootstrap.cli import candidates, options
from bootstrap.profiles import loading, sources
from bootstrap.profiles.answers import Answers
from bootstrap.profiles.schema import Pinned
from bootstrap.reports.style import paint, table, wrapped


@click.command("sites")
@click.argument("site", required=False, shell_complete=candidates.complete_sites)
@options.of_output
def command(site: str | None, output_format: str) -> None:
    """List the known sites, or describe one: its rules, what you do by hand, and the answers it takes."""
    sites = [loading.load(name) for name in ([site] if site else sources.site_names())]
    keys = ("name", "title", "description", "checked")
    rows = [{key: getattr(each.profile, key) for key in keys} | {"name": each.source} for each in sites]
    listing = [*table(["name", "title", "checked"], rows), "", "For more about one: labstrap sites NAME"]
    options.show_as(output_format, _described(sites[0]) if site else listing, sites=rows)


def _described(pinned: Pinned) -> Iterator[str]:
    profile, answers = pinned.profile, Answers(pinned, {}, {})
    yield paint(profile.title, "bold")
    yield from wrapped(f"{profile.notice} {profile.description} {profile.help.network}".strip(), 0)
    sections = {guidance.title: guidance.steps for guidance in profile.guidance}
    sections["Yours to do"] = [f"{step.title}. {step.how} {step.delay}" for step in profile.steps.values()]
    sections["Clusters"] = [", ".join(profile.clusters)] if profile.clusters else []
    sections["Rules"] = [f"Not {rule.when}: {rule.why}" for rule in profile.policy]
    sections["Help"] = [profile.help.desk] if profile.help.desk else []
    sections[f"Sources, checked on {profile.checked}"] = profile.sources
    for title, lines in sections.items():
        if lines:
            yield from ("", paint(title, "bold"), *wrapped("\n".join(f"- {line}" for line in lines), 2))
    questions = profile.questions.items()
    rows = [{"answer": key, "default": answers.text(key), "meaning": each.prompt} for key, each in questions]
    yield from ("", *table(["answer", "meaning", "default"], rows))

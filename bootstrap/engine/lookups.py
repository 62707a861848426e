"""What `setup` finds out by running programs on the host, which a check never does."""

import re
from dataclasses import replace

from msgspec import structs

from bootstrap.discover import survey
from bootstrap.engine.compare import Comparison
from bootstrap.engine.session import Session
from bootstrap.facts import UNIDENTIFIED
from bootstrap.features import lookups, python
from bootstrap.profiles import values
from bootstrap.transport.host import Host
from bootstrap.transport.login_shell import in_login_shell

_SURVEY_SECONDS = 90


def learn(session: Session, host: Host, comparison: Comparison) -> bool:
    """Returns whether anything new is known."""
    found = surveyed(session, host, everything=False).certain() if may_have_scheduler(session) else {}
    if found.get("scheduler", "none") != "none":
        session.dialogue.say(f"The host has the scheduler {found['scheduler']}, so your jobs will go to it.")
    for key, choices in candidates(session, host).items():
        found[key] = (
            session.dialogue.choose(session.answers.questions[key].prompt, choices) if choices[1:] else choices[0]
        )
        if others := ", ".join(each for each in choices if each != found[key]):
            session.dialogue.say(f"Using the {key} {found[key]}. For another ({others}), add --set {key}=NAME.")
    if found:
        inputs = session.setup.inputs
        session.change_inputs(structs.replace(inputs, discovered=inputs.discovered | found))
    return search_pythons(session, host, comparison) or found not in ({}, {"scheduler": "none"})


def may_have_scheduler(session: Session) -> bool:
    """Tell whether to look for a scheduler: at the first login, and only if nobody has said which it is."""
    context = session.context()
    return lookups.is_scheduler_open(context) and lookups.may_detect(context)


def surveyed(session: Session, host: Host, everything: bool) -> survey.Survey:
    session.dialogue.progress("Finding out what the host offers")
    facts, profile = session.setup.host_facts, session.answers.profile
    if not lookups.may_detect(session.context()):
        profile = structs.replace(profile, schedulers={})
    said = host.run(in_login_shell(survey.script(profile, facts, everything)), _SURVEY_SECONDS)
    return survey.parse(said.readable, facts)


def candidates(session: Session, host: Host) -> dict[str, list[str]]:
    """Give what the profile's lookups find for the answers that are still open, the best first."""
    context, found = session.context(), {}
    for key, lookup in lookups.open_lookups(context).items():
        if not lookups.may_look_up(context, key):
            continue
        from bootstrap.transport import fabric_tasks

        session.dialogue.progress(f"Looking up your {key}, with: {lookup.command.strip()[:80]}")
        said = fabric_tasks.site_command(host, lookup.command).text
        choices = []
        for match in (match for pattern in lookup.patterns for match in re.finditer(pattern, said)):
            try:
                choices.append(str(values.normalise(context.answers.questions[key], match[match.lastindex or 0])))
            except ValueError:
                continue
        if choices:
            found[key] = list(dict.fromkeys(choices))
    return found


def search_pythons(session: Session, host: Host, comparison: Comparison) -> bool:
    facts, context = session.setup.host_facts, session.context(comparison.scope.project)
    if context.profile.python.only_in_pods:
        return False
    on_path = structs.replace(facts, searched_pythons=[])
    site_modules = python.site_modules(context)
    needs_a_base = python.tool(context) == "venv" and not site_modules
    if on_path.python_for_scripts() and (not needs_a_base or python.base_interpreter(replace(context, host=on_path))):
        return False
    environment = comparison.findings.get(context.id(python.ENVIRONMENT))
    if not any(each.place == "remote" for each in comparison.actionable()) and (
        not environment or environment.status == "ok"
    ):
        return False
    from bootstrap.transport import fabric_tasks

    session.dialogue.progress("Looking for a Python that fits")
    candidates = [each.path for each in facts.pythons if each.version == UNIDENTIFIED]
    candidates += [f"{facts.conda}/bin/python"] if facts.conda else []
    found = fabric_tasks.search_pythons(host, candidates, site_modules)
    session.setup.host_facts = structs.replace(facts, searched_pythons=found)
    return bool(found != facts.searched_pythons)

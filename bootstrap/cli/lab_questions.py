"""The questions of `profile new`, as they are put to a lab's admin."""

from msgspec import structs

from bootstrap.cli import answering, prompts, targets
from bootstrap.cli.options import show
from bootstrap.discover.survey import Survey
from bootstrap.engine.drafts import Draft
from bootstrap.profiles import values
from bootstrap.profiles.answers import Answers, Layer
from bootstrap.profiles.schema import Pinned
from bootstrap.state import store


def choose_start() -> tuple[str, str]:
    """A site, or else a saved setup to start from."""
    setups = [each.name for each in store.others("") if not (each.fleet or each.parent) and each.host_facts.known]
    titles = {f"/{name}": f"As I do in my setup '{name}': start from its answers" for name in setups} | targets.sites()
    chosen = prompts.select("Where will your members work?", titles)
    return ("", chosen[1:]) if chosen.startswith("/") else (chosen, "")


def ask_name() -> str:
    problem = "use up to 32 lower-case letters, digits, - and _"
    help = "Each member will log in with `ssh` and this name."
    return prompts.text("The lab's short name", "", lambda typed: "" if values.NAME.fullmatch(typed) else problem, help)


def ask(site: Pinned, given: Layer) -> Layer:
    """The answers that are the same for every member."""
    show(["", "No member is asked what you answer here. Leave empty what differs between them."], err=True)
    draft, asked = Draft("lab", site, None, given), set(given)
    while due := [
        (key, question)
        for key, question in Answers(site, {}, draft.given).applicable().items()
        if key not in asked and not question.personal and (question.asked != "review" or key in site.profile.lookups)
    ]:
        key, question = due[0]
        words = {"prompt": question.lab_prompt or question.prompt, "help": question.lab_help or question.help}
        answering.ask(draft, key, Survey(), structs.replace(question, required=False, **words))
        asked |= {key, *draft.given}
    return {key: value for key, value in draft.given.items() if value}

"""Putting one question, and letting the person pick an answer to change."""

import os
from collections.abc import Collection

from bootstrap.cli import prompts
from bootstrap.cli.options import show
from bootstrap.discover.survey import Survey
from bootstrap.engine.drafts import Draft
from bootstrap.formats.diffs import printable
from bootstrap.profiles import values
from bootstrap.profiles.answers import Answers, base_key, checked
from bootstrap.profiles.question import Answer, Question

_DONE, _MORE, _OTHER = "/done", "/more", "/other"
_SOURCES = {"lab": "from your lab", "discovered": "found"}
# What people most often look for, whether or not it has an answer yet.
_USUAL = (
    "account",
    "homes",
    "python",
    "packages",
    "env_file",
    "modules",
    "gpu_type",
    "gpu_partition",
    "repo",
    "vscode",
)
_NONE = {"shares": "Nowhere else: keep everything in my home folder", "gpu_models": "Any model"}
_WIDEST_PROMPT = 50


def ask(draft: Draft, key: str, survey: Survey, question: Question | None = None) -> None:
    answers = draft.answers()
    question, current = question or answers.questions[key], answers.text(key)
    prompt, found = printable(question.prompt or key), survey.found.get(question.offers, []) if question.offers else []
    show([""], err=True)
    if question.type == "yes_no":
        typed = "yes" if prompts.confirm(prompt, current == "yes", question.help) else "no"
    elif question.choices:
        typed = prompts.select(prompt, choices(draft, key, question), current, question.help)
    elif not found or question.offers == "modules" or (typed := _chosen(prompt, question, current, survey)) == _OTHER:
        help = question.help + (
            f" Type a few letters to see the host's {len(found)}." if question.offers == "modules" and found else ""
        )
        typed = prompts.text(prompt, current, lambda typed: _problem(draft, key, question, typed), help, found)
    give(draft, key, typed)
    for share in (each for each in survey.shares if each.path == typed and each.group and question.offers == "shares"):
        draft.found["group"] = share.group


def choices(draft: Draft, key: str, question: Question) -> dict[str, str]:
    allowed = [choice for choice in question.choices if not _forbidden(draft, key, choice)] or question.choices
    return {choice: printable(question.titles.get(choice, choice)) for choice in allowed}


def _chosen(prompt: str, question: Question, current: str, survey: Survey) -> str:
    assert question.offers
    found = survey.found[question.offers]
    titles = {each: printable(each) for each in ([current] if current else []) + found}
    usual = current or found[0]
    if question.offers == "shares":
        titles |= {
            each.path: f"{printable(each.path)}  (you have a folder there)"
            for each in survey.shares
            if each.has_own_folder
        }
        usual = current or next((each.path for each in survey.shares if each.is_likely), "")
    if question.type in values.LIST_TYPES and found[1:]:
        titles[", ".join(found)] = "All of these"
    titles |= {} if question.required else {"": _NONE.get(question.offers, "None")}
    return prompts.select(prompt, titles | {_OTHER: "Another one ..."}, usual, question.help.partition(" Leave it")[0])


def give(draft: Draft, key: str, typed: Answer) -> None:
    """Only what differs from the default or the lab's is saved, so that their later changes reach this member."""
    layer = checked({key: typed}, draft.answers().questions, {key: ""}, os.getcwd())[0]
    for name, answer in layer.items():
        draft.given = {each: value for each, value in draft.given.items() if base_key(each) != name}
        usual = draft.answers()
        if isinstance(answer, list) and usual.sources[name] == "lab":
            changes = {f"{name}+": [each for each in answer if each not in usual.items(name)]}
            changes[f"{name}-"] = [each for each in usual.items(name) if each not in answer]
            draft.given |= {each: value for each, value in changes.items() if value}
        elif (answer if isinstance(answer, str) else ", ".join(answer)) != usual.text(name):
            draft.given[name] = answer


def _problem(draft: Draft, key: str, question: Question, typed: str) -> str:
    layer, problems = checked({key: typed}, draft.answers().questions, {key: ""}, os.getcwd())
    if problems:
        return printable(problems[0].split(": ", 2)[2])
    return "this one is needed" if question.required and not layer[key] else _forbidden(draft, key, layer[key])


def _forbidden(draft: Draft, key: str, answer: Answer) -> str:
    before = Answers(draft.pinned, {}, draft.given).forbidden()
    after = Answers(draft.pinned, {}, draft.given | {key: answer}).forbidden()
    return next((rule for rule in after if rule not in before), "")


def review(draft: Draft, survey: Survey, fixed: Collection[str]) -> None:
    """Until the person is content. The `fixed` answers are not offered."""
    while True:
        answers = draft.answers()
        if missing := answers.missing():
            ask(draft, missing[0], survey)
            continue
        keys = [key for key in answers.applicable() if key not in fixed]
        main = [key for key in keys if key in _USUAL or answers.sources[key] in ("you", "discovered")]
        show([""], err=True)
        titles = {_DONE: "Done: show me the preview", **_titles(answers, main), _MORE: "Other settings ..."}
        key = prompts.select("Which answer do you want to change?", titles)
        if key == _MORE:
            key = prompts.select(
                "Other settings:", {_MORE: "Back", **_titles(answers, [k for k in keys if k not in main])}
            )
        if key == _DONE:
            return
        if key != _MORE:
            ask(draft, key, survey)


def _titles(answers: Answers, keys: list[str]) -> dict[str, str]:
    def label(key: str) -> str:
        text = answers.questions[key].prompt.rstrip("?") or key
        return text if len(text) <= _WIDEST_PROMPT else f"{text[: _WIDEST_PROMPT - 4]} ..."

    labels = {key: label(key) for key in keys}
    width = max(map(len, labels.values()), default=0)
    notes = {key: _about_key(answers) if key == "key" else _SOURCES.get(answers.sources[key], "") for key in keys}
    return {
        key: printable(
            f"{labels[key]:<{width}}  {answers.text(key) or '-'}" + (f"  ({notes[key]})" if notes[key] else "")
        )
        for key in keys
    }


def _about_key(answers: Answers) -> str:
    if answers.text("agent_key") or not answers.holds("key"):
        return answers.text("agent_key") and "the key in your ssh agent"
    return "your existing key" if os.path.exists(os.path.expanduser(answers.text("key"))) else "a new key"

"""A newcomer's questions: where and who, then a login, and then only a choice among what that has found."""

import re

from msgspec import structs

from bootstrap.cli import answering, prompts, targets
from bootstrap.cli.options import show
from bootstrap.discover import laptop_answers
from bootstrap.discover.survey import Survey
from bootstrap.engine import first_login, lookups
from bootstrap.engine.drafts import Draft
from bootstrap.engine.session import Session
from bootstrap.errors import Refusal
from bootstrap.facts import TrustedKey
from bootstrap.formats import templates
from bootstrap.formats.diffs import printable
from bootstrap.formats.wording import counted, first_few
from bootstrap.profiles import loading
from bootstrap.profiles.answers import Answers, Layer
from bootstrap.profiles.schema import Pinned
from bootstrap.projects import choosing
from bootstrap.reports.style import paint, wrapped
from bootstrap.state import laptops
from bootstrap.state.unfinished import Unfinished
from bootstrap.transport.host import HostLost

_LOGIN = ("host", "user", "port", "jump", "key", "second_factor", "host_key", "persist")
# Beyond these, only what a profile insists on is asked. The rest can be changed at the preview.
_MOST, _MOST_WITH_LAB = 6, 2
_PROJECT = "/project"


class Questionnaire:
    def __init__(self) -> None:
        # The folder of a project to send once the setup is done.
        self.project = ""
        self._asked: list[str] = []
        self._early: Layer = {}
        self._survey = Survey()
        self._has_begun = self._has_shown_steps = False
        self._chosen: Layer = {}

    def so_far(self, draft: Draft, trusted_keys: dict[str, TrustedKey]) -> Unfinished | None:
        """Give what the person would have to answer again; None if that is nothing."""
        if not (self._asked or trusted_keys):
            return None
        return Unfinished(
            name=draft.name,
            given=draft.given,
            found={key: draft.found[key] for key in (*self._asked, "group") if key in draft.found},
            asked=self._asked,
            project=self.project,
            trusted_keys=trusted_keys,
        )

    def goes_on_with(self, kept: Unfinished) -> bool:
        """Offer the answers of a run that was stopped. It may have been stopped because one of them is wrong."""
        answers = {"name": kept.name, **kept.found, **kept.given, **({"project": kept.project} if kept.project else {})}
        lines = (f"  {key}: {each if isinstance(each, str) else ', '.join(each)}" for key, each in answers.items())
        show(map(printable, ["", "You began this setup earlier, with these answers:", *lines]), err=True)
        if not prompts.confirm("Go on with them? With no, you start afresh.", True):
            return False
        self._asked, self._chosen, self.project = [*kept.asked], kept.found, kept.project
        return True

    def choose_cluster(self, pinned: Pinned, given: Layer, is_new_member: bool) -> str:
        if is_new_member:
            self._begin(pinned, given)
        answers = Answers(pinned, {}, given)
        question = answers.questions["cluster"]
        self._asked.append("cluster")
        show([""], err=True)
        titles = {name: question.titles.get(name, name) for name in question.choices}
        return prompts.select(question.prompt, titles, answers.text("cluster"), question.help)

    def ask_required(self, draft: Draft) -> None:
        while missing := draft.answers().missing():
            self._ask(draft, missing[0])

    def before_login(self, draft: Draft, is_named: bool) -> None:
        self._begin(draft.pinned, draft.given)
        draft.given |= self._early
        draft.found |= self._chosen
        while key := next((key for key in self._due(draft) if key in _LOGIN), ""):
            self._ask(draft, key)
        if not is_named and draft.pinned.source == loading.DEFAULT_SITE and "name" not in self._asked:
            self._ask_name(draft)
        draft.found |= laptop_answers.habits(draft.answers())

    def after_login(self, draft: Draft, session: Session) -> None:
        has_steps_ahead = session.answers.profile.steps and not self._has_shown_steps
        if session.lacks_login() and not has_steps_ahead:
            self._log_in(draft, session)
        is_settled = self._choose_among_found(draft, session)
        while key := next((key for key in self._due(draft) if self._is_worth_asking(draft, key, is_settled)), ""):
            self._ask_work(draft, session) if key == "python" else self._ask(draft, key)
        if "python" not in self._asked and self._has_room(draft):
            self._ask_work(draft, session, only_project=True)
        self._hand_over(draft, session)

    def after_late_login(self, draft: Draft, session: Session) -> None:
        """Ask what only a look at the host can offer, if the first login has come after the other questions."""
        if self._survey.found:
            return
        self._take_back(draft, session)
        is_settled = self._choose_among_found(draft, session)
        for key in [key for key in self._due(draft) if draft.answers().questions[key].offers]:
            if self._is_worth_asking(draft, key, is_settled):
                self._ask(draft, key)
        self._hand_over(draft, session)

    def revise(self, draft: Draft, session: Session) -> None:
        """At the preview. A login that has worked, or that a saved setup rests on, stays as it is."""
        self._take_back(draft, session)
        if session.host and not self._survey.found:
            self._survey = lookups.surveyed(session, session.host, everything=True)
            session.dialogue.rest()
        is_proved = session.host or draft.saved
        answering.review(draft, self._survey, ["cluster", *(("host", "user", "port", "jump") if is_proved else ())])
        self._hand_over(draft, session)

    def _begin(self, pinned: Pinned, given: Layer) -> None:
        """Where an account must be applied for, the first question is whether there is one."""
        if self._has_begun:
            return
        self._has_begun, profile, answers = True, pinned.profile, Answers(pinned, {}, given)
        title = profile.name if pinned.has_lab else profile.title if profile.sources else "a new host"
        show(["", paint(f"Setting up {title}", "bold"), "Nothing is changed until you confirm a preview."], err=True)
        steps = [each for each in profile.steps.values() if each.proof == "login" and answers.holds(each.when)]
        self._has_shown_steps = not steps
        if not steps or answers.text("user") or answers.is_local:
            return
        self._has_shown_steps, words = True, answers.as_texts() | {"cluster": answers.text("cluster") or "your cluster"}
        texts = (templates.render(f"- {each.title}. {each.how} {each.delay}".strip(), words) for each in steps)
        show(["", "Before you can log in, these are yours to do:", *wrapped("\n".join(texts), 2)], err=True)
        usual, draft = answers.questions["user"], Draft(profile.name, pinned, None, dict(given))
        prompt = f"Do you have an account yet? If so, type {usual.prompt[:1].lower()}{usual.prompt[1:]}"
        help = f"{usual.help} If you have no account yet, just press Enter.".strip()
        question = structs.replace(usual, prompt=prompt, help=help, required=False)
        answering.ask(draft, "user", self._survey, question)
        if not (user := draft.answers().text("user")):
            refusal = Refusal("there is no account to set up yet", next_step="Do the steps above, then run this again.")
            refusal.exit_code = 4
            raise refusal
        self._early, self._asked = {"user": user}, [*self._asked, "user"]

    def _ask(self, draft: Draft, key: str) -> None:
        answering.ask(draft, key, self._survey)
        self._asked.append(key)

    def _due(self, draft: Draft) -> list[str]:
        answers = draft.answers()
        whens = ("always",) if draft.pinned.has_lab else ("always", "without_lab")
        return [
            key
            for key, question in answers.applicable().items()
            if key in answers.missing()
            or (question.asked in whens and key not in (*self._asked, "cluster") and answers.sources[key] == "default")
        ]

    def _is_worth_asking(self, draft: Draft, key: str, is_settled: bool) -> bool:
        answers = draft.answers()
        question, defaults = (
            answers.questions[key],
            " ".join(str(answers.questions[k].default) for k in answers.missing()),
        )
        if key in answers.missing() or question.asked == "always" or key in templates.keys_used(defaults):
            return True
        is_knowable = not question.offers or self._survey.found.get(question.offers)
        return bool(is_knowable and self._has_room(draft) and not is_settled)

    def _has_room(self, draft: Draft) -> bool:
        return len(self._asked) + len(draft.answers().missing()) < (_MOST_WITH_LAB if draft.pinned.has_lab else _MOST)

    def _ask_name(self, draft: Draft) -> None:
        labels = draft.answers().text("host").lower().split(".")
        telling = (each for each in labels if not re.fullmatch(r"(login|ssh|submit|head|master)?[-\d]*", each))
        show([""], err=True)
        draft.rename(targets.ask_name([*telling, "cluster", "server"]))
        self._asked.append("name")

    def _log_in(self, draft: Draft, session: Session) -> None:
        while session.lacks_login() and first_login.can_come_first(session):
            first_login.log_in(session, leave_no_trace=False)
            session.dialogue.rest()
            if session.access.needs_key and not session.host:
                note = "This host takes no password, only a key that it knows. So your key is set up first."
                show(["", *wrapped(note, 0)], err=True)
            if session.host or session.access.needs_key:
                return
            finding = session.login_finding
            advice = wrapped(session.answers.profile.help.network, 2) if finding.status == "unknown" else []
            problem = wrapped(f"The login did not work: {finding.detail}.", 0)
            show(["", *(paint(line, "yellow") for line in problem), *advice], err=True)
            ways = {"again": "Try again", "host": "Correct the host's name or port", "user": "Correct my user name"}
            ways |= {"jump": "Go through a gateway (jump host)", "on": "Go on, and log in after the preview"}
            if (way := prompts.select("What now? Ctrl-C stops.", ways)) == "on":
                return
            if way != "again":
                answering.ask(draft, way, self._survey)
                self._hand_over(draft, session, is_complete=False)

    def _choose_among_found(self, draft: Draft, session: Session) -> bool:
        """Returns whether the answers of another laptop have settled the rest."""
        try:
            candidates = self._look_around(draft, session)
        except HostLost as error:
            session.lose_host(error)
            candidates = {}
        session.dialogue.rest()
        is_settled = self._takes_other_laptops_answers(draft, session)
        for key, choices in candidates.items():
            self._choose_among(draft, key, choices, may_ask=not is_settled)
        return is_settled

    def _look_around(self, draft: Draft, session: Session) -> dict[str, list[str]]:
        """Returns the choices for each answer that has several."""
        session.observe(list)
        if not session.host:
            return {}
        self._take_back(draft, session)
        survey = self._survey = lookups.surveyed(session, session.host, everything=True)
        if lookups.may_have_scheduler(session):
            draft.found |= survey.certain()
        candidates, answers = lookups.candidates(session, session.host), draft.answers()
        for key, question in answers.applicable().items():
            is_open = key not in answers.profile.lookups and not answers.text(key)
            if question.offers == "accounts" and is_open and survey.found["accounts"][1:]:
                candidates[key] = survey.found["accounts"]
        parts = [] if survey.scheduler == "none" else [f"the scheduler {survey.scheduler}"]
        parts += [f"GPUs ({first_few(models, 4)})"] if (models := survey.found["gpu_models"]) else []
        if modules := survey.found["modules"]:
            parts.append(f"{counted(len(modules), 'program')} that you can load as modules")
        session.dialogue.rest()
        show(wrapped(f"Logged in.{' The host has ' + ', '.join(parts) + '.' if parts else ''}", 0), err=True)
        return candidates

    def _choose_among(self, draft: Draft, key: str, choices: list[str], may_ask: bool) -> None:
        answers = draft.answers()
        if answers.text(key):
            return
        draft.found[key] = choices[0]
        if choices[1:] and may_ask and self._has_room(draft):
            show([""], err=True)
            question = answers.questions[key]
            help = "If unsure, take the first."
            draft.found[key] = prompts.select(question.prompt, {each: printable(each) for each in choices}, help=help)
            self._asked.append(key)
        elif choices[1:]:
            show(wrapped(f"Using the {key} {choices[0]}. You can change that at the preview.", 0), err=True)

    def _takes_other_laptops_answers(self, draft: Draft, session: Session) -> bool:
        records = (
            laptops.read(session.setup, session.host).values()
            if session.host and laptops.are_any(session.setup)
            else []
        )
        answers = draft.answers()
        for record in records:
            theirs = laptops.answers_in(record, session.setup)
            new = {
                key: value for key, value in theirs.items() if key not in draft.given and value != answers.value(key)
            }
            if not new or Answers(draft.pinned, {}, draft.given | new).forbidden():
                continue
            shown = answers.changed(new)
            lines = (f"  {shown.questions[key].prompt.rstrip('?')}: {shown.text(key) or '-'}" for key in new)
            show(map(printable, ["", f"Your laptop {record.laptop} has set up this account with:", *lines]), err=True)
            if is_taken := prompts.confirm("Use the same answers here?", True):
                draft.given |= new
            self._asked.append("laptop")
            return is_taken
        return False

    def _ask_work(self, draft: Draft, session: Session, only_project: bool = False) -> None:
        """Which Python, with the project in the current folder as the first choice."""
        answers = draft.answers()
        folder, file = choosing.found_here(session) if session.host and answers.text("persist") != "no" else ("", "")
        if only_project and not (folder and answers.holds("python")):
            return
        question = answers.questions["python"]
        titles = (
            {_PROJECT: printable(f"This folder's project: send it there, and install its {file}")} if folder else {}
        )
        titles |= {"": "Not now"} if only_project else answering.choices(draft, "python", question)
        show([""], err=True)
        prompt = "Do you want to work there on the project in this folder?" if only_project else question.prompt
        help = "" if only_project else question.help
        if (chosen := prompts.select(prompt, titles, None if folder else answers.text("python"), help)) == _PROJECT:
            self.project = folder
        elif chosen:
            answering.give(draft, "python", chosen)
        self._asked.append("python")

    def _take_back(self, draft: Draft, session: Session) -> None:
        """What the session has learnt meanwhile."""
        inputs, known = session.setup.inputs, draft.discovered()
        draft.given = dict(inputs.given)
        draft.found |= {key: value for key, value in inputs.discovered.items() if known.get(key) != value}

    def _hand_over(self, draft: Draft, session: Session, is_complete: bool = True) -> None:
        if is_complete:
            draft.answers().require_valid()
            draft.found = laptop_answers.habits(draft.answers()) | draft.found
        session.change_inputs(draft.inputs())

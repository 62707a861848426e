"""The answers that count, from all the layers that can give one."""

import copy
import os
import re
from collections.abc import Iterable, Mapping

from msgspec import structs

from bootstrap.errors import Refusal, did_you_mean
from bootstrap.formats import requirements, ssh_config, templates
from bootstrap.profiles import values
from bootstrap.profiles.merging import on_cluster
from bootstrap.profiles.question import Answer, Question
from bootstrap.profiles.scheduler_kinds import DESCRIBED, NO_SCHEDULER, SCHEDULERS, Kind
from bootstrap.profiles.schema import Pinned

Layer = dict[str, Answer]
CONDITION = re.compile(r"\s*([a-z][a-z0-9_]*)\s*(?:(!?=)\s*(.*?))?\s*")

# The bundled sites' questions. Another site's, or one that a saved setup is too old for, has an empty answer.
_BUNDLED = """
account accounts anaconda_channels background base_image caches channels cluster conda_mirror container_tool
containers conventions course cpus credential_store datasets done download_mirror email env_file env_name envs
extras forward_agent gid git_email git_host_key git_name gpu_account gpu_class gpu_partition gpu_type gpus group groups
home_mode home_quota homes host host_key image install_tools jump key kube_place kube_replace kubeconfig
kubectl_version lab laptop launcher lifetime limits_raised memory models modules namespace node_pool packages
partition persist pixi_env port private_python project pvc pvc_path python python_version registry registry_project
registry_user repo repo_folder reserved_until robot runai_cli runai_download runai_url scheduler second_factor share
skip software stack system_packages uid user vscode vscode_everywhere vscode_server wheelhouse_only windows_key
workspaces exclusive roster_only known_keys protect_data cuda r_mirror jump_key
kube_context pvc_size pvc_class pvc_access keep_pod"""
KEYS = frozenset([*_BUNDLED.split(), "agent_key"])
_ABOUT_SIZES = 'A project keeps the usual size of its jobs in its own labstrap.toml, as in: time = "8h"'
_IN_A_CONTAINER = "jobs.wrap runs jobs in a container, whose own Python conda would hide. Set python to venv or none."


class Answers:
    """Later wins: the site's default, what was discovered, the lab's profile, what the person gave."""

    def __init__(self, pinned: Pinned, discovered: Mapping[str, Answer], given: Mapping[str, Answer]) -> None:
        self.pinned = pinned
        usual = pinned.profile.questions.get("cluster", Question()).default
        cluster = given.get("cluster") or pinned.profile.answers.get("cluster") or usual
        self.profile = on_cluster(pinned.profile, str(cluster))
        self.questions = self.profile.questions
        defaults = {key: question.default for key, question in self.questions.items()}
        defaults |= {"python": "none"} if self.profile.jobs.wrap else {}
        own = {key: value for key, value in given.items() if key == base_key(key)}
        layers = {"default": defaults, "discovered": discovered, "lab": pinned.profile.answers, "you": own}
        self.sources = {key: source for source, layer in layers.items() for key in layer}
        self._values = {key: layers[source][key] for key, source in self.sources.items()}
        # A member's answers stay text. They are the lab's layer of a further host, which has no lab of its own.
        profiles = ("default", "lab") if pinned.has_lab else ("default",)
        self._templates = {
            key: value for key, value in self._values.items() if self.sources[key] in profiles and "{{" in str(value)
        }
        self._values |= dict.fromkeys(self._templates, "")
        # The further passes are for those that refer to later ones.
        for key, value in [*self._templates.items()] * 3:
            self._values[key] = (
                self.filled(value) if isinstance(value, str) else [*filter(None, map(self.filled, value))]
            )
        self._adjust(given)
        if self.works_in_pod:
            # That pod is too small to build in.
            self.profile = structs.replace(self.profile, python=structs.replace(self.profile.python, only_in_pods=True))

    def changed(self, layer: Mapping[str, Answer]) -> "Answers":
        """A copy in which these are given as well. Defaults that refer to them stay as they are."""
        other = copy.copy(self)
        own = {key: value for key, value in layer.items() if key == base_key(key)}
        other._values, other.sources = self._values | own, self.sources | dict.fromkeys(own, "you")
        other._adjust(layer)
        return other

    def _adjust(self, given: Mapping[str, Answer]) -> None:
        """KEY+ and KEY- are kept apart from the list, so that the lab's later changes to it still arrive."""
        for key in dict.fromkeys(base_key(each) for each in given if each != base_key(each)):
            added, removed = (list(given.get(key + sign, [])) for sign in "+-")
            self._values[key] = _without(self.items(key), added + removed, self.questions[key]) + added
            self.sources[key] = "you"

    def value(self, key: str) -> Answer:
        """A key that is no question anywhere is a mistake in the code, and raises KeyError."""
        return self._values.get(key, "") if key in KEYS else self._values[key]

    def text(self, key: str) -> str:
        value = self.value(key)
        return value if isinstance(value, str) else ", ".join(value)

    def items(self, key: str) -> list[str]:
        value = self.value(key)
        return value if isinstance(value, list) else [value] if value else []

    def as_texts(self) -> dict[str, str]:
        return {key: self.text(key) for key in self._values}

    def filled(self, text: str) -> str:
        """The text with its placeholders filled in; empty if one of their answers is empty."""
        return templates.render(text, self.as_texts()) if all(map(self._values.get, templates.keys_used(text))) else ""

    @property
    def scheduler(self) -> Kind:
        return SCHEDULERS.get(self.text("scheduler"), DESCRIBED) if self.holds("scheduler") else NO_SCHEDULER

    @property
    def is_local(self) -> bool:
        """Whether there is no ssh host."""
        return self.text("host") in ("local", "none")

    @property
    def works_in_pod(self) -> bool:
        """Whether no ssh host has the cluster's volume, so that a small pod takes the host's place."""
        return self.scheduler.has_home_on_share and "none" in (self.text("host"), self.text("share"))

    @property
    def has_kubectl_on_host(self) -> bool:
        """Whether the ssh host serves only as the place where kubectl and its kubeconfig are."""
        return self.works_in_pod and not self.is_local

    @property
    def has_second_factor(self) -> bool:
        return self.text("second_factor") != "no" and not self.is_local

    def holds(self, condition: str) -> bool:
        """`key`, `key=value` or `key!=value`, several joined by `and`. A value may be `this|that`."""
        return all(map(self._clause_holds, filter(None, condition.split(" and "))))

    def _clause_holds(self, clause: str) -> bool:
        match = CONDITION.fullmatch(clause)
        assert match is not None
        key, operator, options = match.groups()
        # The validator lets a profile's condition speak of the setup's name, which is no answer.
        answer = "" if key == "name" and key not in self._values else self.text(key)
        if not operator:
            return answer not in ("", "no", "none")
        is_among = answer in options.split("|")
        return is_among if operator == "=" else not is_among

    def applicable(self) -> dict[str, Question]:
        """The questions for a member."""
        return {key: each for key, each in self.questions.items() if each.asked != "admin" and self.holds(each.when)}

    def missing(self) -> list[str]:
        return [key for key, question in self.applicable().items() if question.required and not self.text(key)]

    def forbidden(self) -> list[str]:
        broken = [f"{rule.when}: {rule.why}" for rule in self.pinned.profile.policy if self.holds(rule.when)]
        if self.text("host") == "none" and not self.works_in_pod:
            broken.append("host=none: only a Kubernetes cluster does without a host. For this machine, say local.")
        is_twice = self.profile.jobs.wrap and self.holds("python=conda")
        return broken + ([f"python={self.text('python')}: {_IN_A_CONTAINER}"] if is_twice else [])

    def own(self) -> Layer:
        """What the member has given or the login has found, as against the defaults and the lab's."""
        return {key: self._values[key] for key in self.questions if self.sources[key] in ("you", "discovered")}

    def awaited(self, key: str) -> str:
        """For an empty answer: the lookup that would bring it, directly or through its default."""
        if key in self.profile.lookups:
            return key
        written = self._templates.get(key, self.questions[key].default)
        sources = (each for each in templates.keys_used(str(written)) if not self.text(each))
        return next(filter(None, (self.awaited(each) for each in sources if each != key)), "")

    def require_valid(self) -> None:
        if forbidden := self.forbidden():
            raise Refusal(*forbidden, next_step="Choose another answer with --set KEY=VALUE.")
        filled = {key: self._values[key] for key in self._templates if self.sources[key] == "lab"}
        origins = {key: self.pinned.origins.get(f"answers.{key}", "the profile") for key in filled}
        if unfit := checked(filled, self.questions, origins, "/")[1]:
            raise Refusal(*unfit, next_step="Give that answer yourself, with --set KEY=VALUE.")
        # A cluster brings its host's name.
        if missing := [key for key in self.missing() if key != "host" or "cluster" not in self.missing()]:
            problems = (f"no answer for '{key}': {self.questions[key].prompt}" for key in missing)
            flags = " ".join(f"--set {key}={key.upper()}" for key in missing)
            raise Refusal(*problems, next_step=f"Run it in a terminal, or add: {flags}")


def base_key(key: str) -> str:
    """Of a saved answer, which may be KEY+ or KEY-."""
    return key.rstrip("+-")


def _without(items: list[str], others: list[str], question: Question) -> list[str]:
    """A package is known by its name, whatever its version."""
    name = requirements.name_of if question.type == "packages" else str
    gone = set(map(name, (each for each in others if "://" not in each)))
    return [each for each in items if each not in others and name(each) not in gone]


def with_login_parts(written: Mapping[str, Answer]) -> dict[str, Answer]:
    """A host as people paste it, [ssh] [-p PORT] [USER@]HOST[:PORT], becomes up to three answers."""
    typed = re.sub(r"^ssh\s+", "", str(written.get("host", "")).strip())
    port = re.search(r"(?:^|\s)-p\s*(\d+)", typed)
    found = ssh_config.parse_destination(typed.replace(port[0], "").strip() if port else typed)
    if not found:
        return dict(written)
    parts = {"user": found.user, "port": port[1] if port else str(found.port or "")}
    # Where they contradict an answer of their own, the host stays as it is, and is refused.
    if any(value and written.get(key, value) != value for key, value in parts.items()):
        return dict(written)
    return {**written, "host": found.host} | {key: value for key, value in parts.items() if value}


def checked(
    written: Mapping[str, Answer], questions: Mapping[str, Question], origins: Mapping[str, str], folder: str
) -> tuple[Layer, list[str]]:
    """The answers in their normal form, and all that is wrong with them."""
    layer, problems = {}, []
    for key, value in with_login_parts(written).items():
        if key not in questions:
            hint = _ABOUT_SIZES if key in ("gpus", "cpus", "mem", "time", "nodes") else did_you_mean(key, [*questions])
            problems.append(f"{origins[key]}: unknown answer '{key}'. {hint}")
            continue
        try:
            layer[key] = values.normalise(questions[key], value, folder)
        except ValueError as error:
            problems.append(f"{origins.get(key, origins.get('host'))}: {key}: {error}")
    return layer, problems


def given_on_command_line(
    saved: Layer,
    questions: Mapping[str, Question],
    file: str | None,
    settings: Iterable[str],
    unset: Iterable[str],
    notes: list[str] | None = None,
) -> Layer:
    """The saved answers, changed by --unset, --answers and --set in that order.

    `notes` is told how the file was read, if it is not Unicode.
    """
    from bootstrap.profiles import sources
    from bootstrap.profiles.walker import Walker, key_name

    given, problems = {key: value for key, value in saved.items() if base_key(key) in questions}, []
    for key in map(key_name, unset):
        given = _replaced(given, {key: ""})
        del given[key]
        if key not in questions:
            problems.append(f"--unset: unknown answer '{key}'. {did_you_mean(key, [*questions])}")
    if file:
        walker = Walker(file)
        written = walker.read(sources.read(file), Layer)
        layer, mistakes = checked(written, questions, walker.origins, os.path.dirname(os.path.abspath(file)))
        given, problems = _replaced(given, layer), problems + walker.problems + mistakes
        if notes is not None:
            notes[:0] = walker.notes
    for setting in settings:
        key, equals, value = setting.partition("=")
        key, sign = key_name(base_key(key.strip())), key.strip()[len(base_key(key.strip())) :][:1]
        layer, mistakes = checked({key: value}, questions, {key: "--set"}, os.getcwd())
        if sign and layer and questions[key].type not in values.LIST_TYPES:
            mistakes = [f"--set {key}{sign}=: {key} takes one value, so write {key}=VALUE"]
        elif sign and layer:
            given = _amended(given, key, sign, list(layer[key]), questions[key])
        else:
            given = _replaced(given, layer)
        problems += mistakes if equals else [f"--set {key}: write it as KEY=VALUE"]
    if problems:
        raise Refusal(*problems, next_step="Correct those answers and run the command again.")
    return given


def _replaced(given: Layer, layer: Layer) -> Layer:
    return {key: value for key, value in given.items() if key == base_key(key) or base_key(key) not in layer} | layer


def _amended(given: Layer, key: str, sign: str, items: list[str], question: Question) -> Layer:
    lists = {key + each: _without(list(given.get(key + each, [])), items, question) for each in "+-"}
    lists[key + sign] += items
    return {name: value for name, value in (given | lists).items() if value or name not in lists}

"""What a profile or a member has set that will have no effect."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

import msgspec

from bootstrap.formats import ssh_config, templates, variables
from bootstrap.profiles import scheduler_kinds
from bootstrap.profiles.answers import CONDITION, KEYS, Answers
from bootstrap.profiles.scheduler_kinds import SCHEDULERS
from bootstrap.profiles.schema import Profile

# These work even where their question would not be asked.
_ALWAYS_IN_EFFECT = {"group", "email", "git_name", "git_email", "laptop", "done", "windows_key", "kube_replace"}
_LOGIN_FAILURES = {"lookup", "timeout", "refused", "not_forwarded", "too_many_keys", "denied", "closed", "other"}
_LOGIN_FAILURES |= {"changed_key", "unknown_key"}
_IN_PODS = "|".join(scheduler_kinds.names(lambda kind: kind.in_pods))
_BY_MANIFEST = "|".join(scheduler_kinds.names(lambda kind: kind.is_plain_kubernetes))
# Patterns for keys, each with the condition under which they count.
_NEEDS = {
    "jobs.options jobs.cpu_options jobs.gpu_options": f"scheduler!=none|{_BY_MANIFEST}",
    "jobs.modules jobs.portal_form jobs.debug jobs.in_job jobs.whole_cpu_node *.in_job": f"scheduler!=none|{_IN_PODS}",
    "jobs.wrap": f"scheduler!={_IN_PODS}",
    **{
        key: f"scheduler={'|'.join(name for name, kind in SCHEDULERS.items() if key in kind.own_keys)}"
        for kind in SCHEDULERS.values()
        for key in kind.own_keys
    },
    "editor.*_settings editor.extensions editor.locks_in_tmp": "vscode=yes and host!=local|none",
    "python.modules python.tool python.wheel_lookup python.no_uv": "python=venv",
    "storage.charged_by_group": "homes and group",
    "storage.made_by": "homes",
    "login.place login.also.*.place software images": "host!=none and share!=none",
    "hosts ssh_options host_keys guidance": "host!=local|none",
    "login.before_first login.keys_hide_prompts login.compute_nodes": "host!=local|none",
}


def of_profile(answers: Answers) -> list[str]:
    pinned, written = answers.pinned, answers.pinned.written()
    found = dict(reversed([*_by_condition(answers, written), *_of_answers(answers, "lab"), *_singly(answers)]))
    return [f"{pinned.origins[key]}: {key} has no effect: {found[key]}." for key in written if key in found]


def of_member(answers: Answers, keys: list[str]) -> list[str]:
    found = dict(_of_answers(answers, "you"))
    return [f"Your answer {key} has no effect: {why}." for key in keys if (why := found.get(f"answers.{key}"))]


def _why_not(answers: Answers, condition: str) -> str:
    """Empty if it holds, or may once the member has answered and logged in."""
    for clause in filter(None, condition.split(" and ")):
        match = CONDITION.fullmatch(clause)
        if match and match[1] in answers.questions and not answers.holds(clause) and not _is_open(answers, match[1]):
            return f"{match[1]} is {answers.text(match[1]) or 'empty'}"
    return ""


def _no_such_choice(answers: Answers, condition: str, key: str) -> str:
    """Of a condition that the profile wrote."""
    clauses = re.findall(r"(\w+)=(\S+)", condition) if key.startswith(("resources.", "programs.")) else []
    for name, wanted in clauses:
        choices = answers.questions[name].choices if name in answers.questions else []
        if impossible := [each for each in wanted.split("|") if choices and each not in choices]:
            return f"{name} is never {impossible[0]}, only {', '.join(choices)}"
    return ""


def _is_open(answers: Answers, key: str) -> bool:
    question = answers.questions[key]
    is_found = answers.awaited(key) or (key == "scheduler" and question.default == "none")
    is_asked = question.asked == "always" or (question.asked == "without_lab" and not answers.pinned.has_lab)
    return answers.sources[key] == "default" and bool(is_found or is_asked or key in answers.missing())


def _by_condition(answers: Answers, written: list[str]) -> Iterator[tuple[str, str]]:
    profile = answers.profile
    needs = _NEEDS | {f"schedulers.{name}": f"scheduler={name}" for name in profile.schedulers}
    needs |= {f"resources.{index}": each.when for index, each in enumerate(profile.resources)}
    needs |= {f"programs.{name}": each.when for name, each in profile.programs.items()}
    for name, value in profile.env.items():
        needs[f"env.{name}"] = " and ".join(key for key in templates.keys_used(value) if not answers.text(key))
    for patterns, condition in needs.items():
        if why := _no_such_choice(answers, condition, patterns) or _why_not(answers, condition):
            yield from ((key, why) for key in written if any(fnmatchcase(key, each) for each in patterns.split()))


def _of_answers(answers: Answers, source: str) -> Iterator[tuple[str, str]]:
    profile, scheduler = answers.profile, answers.text("scheduler")
    used = _used_answers(profile)
    header = (
        templates.keys_used(" ".join(profile.schedulers[scheduler].header)) if scheduler in profile.schedulers else None
    )
    through = {"account": "charged_to", "gpu_account": "charged_to", "partition": "queue", "gpu_partition": "queue"}
    through["gpu_type"] = "gpu_model"
    for key in (key for key in answers.questions if answers.sources[key] == source and answers.holds(key)):
        if answers.questions[key].type == "remote_path" and (why := _stray_variable(answers.text(key))):
            yield f"answers.{key}", why
        if key in _ALWAYS_IN_EFFECT or key in used:
            continue
        if why := _why_not(answers, answers.questions[key].when):
            yield f"answers.{key}", why
        elif key == "modules" and (
            profile.python.only_in_pods or (answers.scheduler.in_pods and not answers.holds("python"))
        ):
            yield f"answers.{key}", "jobs here are pods, which have no modules"
        elif header is not None and key in through and through[key] not in header:
            yield f"answers.{key}", f"no option of schedulers.{scheduler}.header uses {{{{ {through[key]} }}}}"


def _used_answers(profile: Profile) -> set[str]:
    """Those that a placeholder or a condition speaks of."""
    text = msgspec.json.encode(msgspec.structs.replace(profile, answers={}, schedulers={})).decode()
    conditions = " and ".join(each.when for each in profile.resources)
    return {*templates.keys_used(text), *re.findall(r"(?:^| and )\s*(\w+)", conditions)}


def _stray_variable(path: str) -> str:
    if code := variables.shell_code(path):
        return f"{code} stays text; only plain variables work, such as $USER"
    if "*" in path:
        return "a path is no pattern, so * stays text"
    names = [name for name in re.findall(r"\$([A-Z_]{2,})", path) if name not in variables.in_path(path)]
    return f"inside a name, ${names[0]} stays text; write ${{{names[0]}}}" if names else ""


def _singly(answers: Answers) -> Iterator[tuple[str, str]]:
    profile, whole = answers.profile, msgspec.json.encode(answers.pinned.profile).decode()
    marked = any(key.endswith(".in_job") and key != "jobs.in_job" for key in answers.pinned.origins)
    purge = profile.storage.purge
    simple = {
        "clusters": "cluster" not in profile.questions and "no question has the key cluster",
        "editor.laptop_settings": "vscode_everywhere" not in profile.questions
        and "no question has the key vscode_everywhere",
        "jobs.in_job": not marked and "nothing is marked in_job",
        "jobs.variables": not profile.env and "there is no env",
        "jobs.single_gpu": not profile.jobs.whole_gpu_nodes and "jobs.whole_gpu_nodes is not set",
        "jobs.debug": not profile.jobs.debug.partition and "it names no partition",
        "storage.purge": purge.days < 0 and "it gives no days",
        "machine": profile.machine.forbidden
        and "machine.forbidden" not in answers.pinned.written()
        and profile.machine.forbidden,
    }
    yield from ((key, why.rstrip(".")) for key, why in simple.items() if why)
    for name in profile.questions:
        is_own = f"questions.{name}" in answers.pinned.written() and name not in KEYS
        if is_own and not re.search(rf'(\{{\{{\s*|when":"([^"]* and )?\s*){name}\b', whole):
            yield f"questions.{name}", "no placeholder and no condition uses it"
    for name, lookup in profile.lookups.items():
        if not (lookup.command and lookup.patterns):
            yield f"lookups.{name}", "it needs both a command and patterns"
        elif answers.text(name):
            yield f"lookups.{name}", f"{name} has an answer already"
    for name, quota in profile.storage.quotas.items():
        yield from [(f"storage.quotas.{name}.tool", "command takes its place")] if quota.command else []
        yield from [(f"storage.quotas.{name}.unit", "it goes with command")] if not quota.command else []
        if quota.if_installed and (quota.command or quota.tool != "quota"):
            yield f"storage.quotas.{name}.if_installed", "labstrap looks only for the tool quota"
    for name, program in profile.programs.items():
        for key in ("sha256", "checksum_suffix", "path") if not (program.url or program.urls) else ():
            yield f"programs.{name}.{key}", "there is no url"
        for platform in (
            each for each in program.sha256 if not re.fullmatch(r"(linux|darwin)-(amd64|arm64|\w+le)", each)
        ):
            yield f"programs.{name}.sha256.{platform}", "platforms are named like linux-amd64 and darwin-arm64"
    for name in profile.downloads.keys() - {"micromamba", "uv", "pixi"}:
        yield f"downloads.{name}", "it is for micromamba, uv and pixi; other programs go under programs"
    for index, guidance in enumerate(profile.guidance):
        if unknown := sorted(set(guidance.after) - _LOGIN_FAILURES):
            yield f"guidance.{index}.after", f"no login fails with '{unknown[0]}'"
    for index, resource in enumerate(profile.resources):
        for key in ("directory", "file", "link", "block", "line", "to", "creates"):
            if why := _stray_variable(getattr(resource, key)):
                yield f"resources.{index}.{key}", why
    for name, value in profile.env.items():
        if code := variables.shell_code(value):
            yield f"env.{name}", f"{code} stays text; only plain variables work, such as $USER"
    if answers.holds("jump"):
        yield from (
            (f"ssh_options.{name}", "jump is set") for name in profile.ssh_options if name.lower() == "proxycommand"
        )
    logins = [answers.text("host"), *answers.text("jump").split(","), *profile.hosts.values()]
    hosts = {found.host.lower() for each in logins if (found := ssh_config.parse_destination(each.strip()))}
    hosts.update(profile.host_keys if profile.machine.hosts else ())
    for name in (
        profile.host_keys.keys() - hosts if answers.text("host") and not answers.pinned.profile.clusters else ()
    ):
        yield f"host_keys.{name}", "no login goes to a host of that name, in lower case"

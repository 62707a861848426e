"""The mistakes in a merged profile that its shape alone does not show."""

import re
from collections.abc import Iterator

from bootstrap.formats import ssh_config, templates
from bootstrap.profiles import (
    job_validation,
    known_logins,
    machine_validation,
    resource_validation,
    ssh_options,
    values,
)
from bootstrap.profiles.rules import Mistake, by_rule, condition, of_type, patterns, placeholders, with_groups
from bootstrap.profiles.schema import SERVICE_PLACEHOLDERS, Cluster, Profile, Program, Quota, Renewal, Service
from bootstrap.resources import secret

_BUILT_IN = ("name",)
_PLATFORM = re.compile("(linux|darwin)-[a-z0-9_]+")


def mistakes(profile: Profile, origins: dict[str, str]) -> list[str]:
    def origin(key: str) -> str:
        return origins.get(key) or (origin(key.rpartition(".")[0]) if "." in key else profile.name)

    return [f"{origin(key)}: {cause}" for key, cause in _profile(profile, origins)]


def _profile(profile: Profile, origins: dict[str, str]) -> Iterator[Mistake]:
    known = [*profile.questions, *_BUILT_IN]
    if not values.NAME.fullmatch(profile.name):
        yield "name", f"the name '{profile.name}' must be up to 32 lower-case letters, digits, - and _"
    for key, question in profile.questions.items():
        yield from condition(f"questions.{key}.when", question.when, known)
        yield from placeholders(f"questions.{key}.default", str(question.default), known)
        yield from patterns(f"questions.{key}.mistakes", question.mistakes)
    for key, answer in profile.answers.items():
        yield from placeholders(f"answers.{key}", str(answer), [each for each in profile.questions if each != key])
    for index, rule in enumerate(profile.policy):
        yield from condition(f"policy.{index}.when", rule.when, known)
        if not (rule.when and rule.why):
            yield f"policy.{index}", "a rule needs both 'when' and 'why'"
    yield from job_validation.schedulers(profile, known)
    yield from _logins(profile, known)
    yield from _sections(profile, known)
    yield from machine_validation.mistakes(profile.machine, known, origins)
    yield from resource_validation.mistakes("resources", profile.resources, known, origins)


def _logins(profile: Profile, known: list[str]) -> Iterator[Mistake]:
    for alias, address in profile.hosts.items():
        if not values.NAME.fullmatch(alias) or alias == profile.name:
            yield (
                f"hosts.{alias}",
                f"'{alias}' must be up to 32 lower-case letters, digits, - and _, and a name of its own",
            )
        if not ssh_config.parse_destination(address.strip()):
            yield f"hosts.{alias}", f"'{address}' is not of the form [user@]host[:port]"
    for name, value in profile.ssh_options.items():
        if objection := ssh_options.objection(name, value):
            yield f"ssh_options.{name}", f"{name}: {objection}"
        yield from placeholders(f"ssh_options.{name}", value, known)


def _sections(profile: Profile, known: list[str]) -> Iterator[Mistake]:
    for name, step in profile.steps.items():
        yield from condition(f"steps.{name}.when", step.when, known)
        yield from condition(f"steps.{name}.optional_when", step.optional_when, known)
    for name, lookup in profile.lookups.items():
        yield from patterns(f"lookups.{name}.patterns", lookup.patterns)
    places: dict[str, Profile | Cluster] = {"": profile}
    places |= {f"clusters.{name}.": each for name, each in profile.clusters.items()}
    for prefix, place in places.items():
        for name, quota in place.storage.quotas.items():
            yield from _quota(f"{prefix}storage.quotas.{name}", quota, known)
        yield from job_validation.jobs(f"{prefix}jobs", place.jobs, known)
        yield from _renewal(f"{prefix}login", place.login, known, may_be_certificate=True)
        for name, renewal in place.login.also.items():
            yield from by_rule(f"{prefix}login.also.{name}", name, of_type("name"))
            yield from _renewal(f"{prefix}login.also.{name}", renewal, known, may_be_certificate=False)
        for extension in place.editor.extensions:
            if not re.fullmatch(r"(?a)\w[\w-]*\.\w[\w.-]*", extension):
                yield f"{prefix}editor.extensions", f"'{extension}' is not an extension's id, such as ms-python.python"
        for node in place.login.compute_nodes:
            yield from by_rule(f"{prefix}login.compute_nodes", re.sub(r"(?<=.)[*?]", "", node), of_type("name"))
    for name, value in profile.env.items():
        if not re.fullmatch(r"(?a)[A-Za-z_]\w*", name):
            yield f"env.{name}", f"'{name}' is not a variable's name of letters, digits and _"
        if values.CONTROL_CHARACTER.search(value):
            yield f"env.{name}", f"{name} holds a line break or another control character"
        yield from placeholders(f"env.{name}", value, known)
    for index, name in enumerate(profile.secrets):
        yield from by_rule(f"secrets.{index}", name or " ", secret.key)
    for name, service in profile.services.items():
        yield from _service(f"services.{name}", service, [*known, *SERVICE_PLACEHOLDERS])
        if not values.NAME.fullmatch(name) or name.isdigit():
            yield f"services.{name}", f"'{name}' must be a name of lower-case letters, digits, - and _"
    for name, tool in profile.software.items():
        if not (tool.version and tool.url and re.fullmatch("[0-9a-fA-F]{64}", tool.sha256)):
            yield f"software.{name}", f"{name} needs a version, a url, and the archive's sha256 (64 hex digits)"
        yield from by_rule(f"software.{name}", name, of_type("name"))
        yield from by_rule(f"software.{name}.version", tool.version, of_type("name"))
        yield from by_rule(f"software.{name}.url", tool.url, of_type("url"))
    for name, program in profile.programs.items():
        yield from by_rule(f"programs.{name}", name, of_type("name"))
        yield from _program(f"programs.{name}", program, known)
    for name, image in profile.images.items():
        yield from by_rule(f"images.{name}", name, of_type("name"))
        if bool(image.pull) == bool(image.definition):
            yield f"images.{name}", f"{name} needs either 'pull' or 'definition'"
        elif image.pull and not re.fullmatch(r"[a-z-]+://[^\s@]+(@sha256:\w+)?", image.pull):
            yield f"images.{name}.pull", "pull takes an address with no password, such as docker://NAME:TAG"


def _renewal(key: str, renewal: Renewal, known: list[str], may_be_certificate: bool) -> Iterator[Mistake]:
    yield from placeholders(f"{key}.renew", renewal.renew, known)
    yield from placeholders(f"{key}.check", renewal.check, known)
    is_plain = may_be_certificate and renewal.place == "laptop"
    if not renewal.renew and (renewal.check or renewal.title or not is_plain):
        yield key, "a login that expires needs 'renew', the command that renews it"
    elif not (is_plain or renewal.check or known_logins.of(renewal.renew).check):
        yield key, "this login needs 'check', a command that succeeds while it is valid and never prompts"


def _service(key: str, service: Service, known: list[str]) -> Iterator[Mistake]:
    for name in ("command", "path", "note"):
        yield from placeholders(f"{key}.{name}", getattr(service, name), known)
    for name, value in service.env.items():
        yield from placeholders(f"{key}.env.{name}", value, known)
        if not re.fullmatch(r"(?a)[A-Za-z_]\w*", name):
            yield f"{key}.env.{name}", f"'{name}' is not a variable's name of letters, digits and _"
    given = set(templates.keys_used(" ".join([service.command, *service.env.values()])))
    ways = "in a variable under env, or as the file {{ secret_file }}"
    if not service.command.strip():
        yield key, "a service needs its 'command'"
    elif "secret" in templates.keys_used(service.command):
        yield f"{key}.command", f"other people can read a command line, so give the secret {ways}"
    elif not given & {"secret", "secret_file"}:
        yield key, f"anybody with an account could use this service, so give it {{{{ secret }}}}: {ways}"
    elif "port" not in given and not re.search(r"\$\{?PORT\b", service.command):
        yield key, "a service must listen on {{ port }}, so use that in its command or under env"
    if service.local_port > 65535:
        yield f"{key}.local_port", "a port is at most 65535"


def _quota(key: str, quota: Quota, known: list[str]) -> Iterator[Mistake]:
    yield from condition(f"{key}.when", quota.when, known)
    yield from placeholders(f"{key}.command", quota.command, known)
    if bool(quota.command) != bool(quota.pattern):
        yield key, "a quota's command and pattern go together"
    elif quota.pattern:
        yield from with_groups(f"{key}.pattern", quota.pattern, "used", "limit")


def _program(key: str, program: Program, known: list[str]) -> Iterator[Mistake]:
    yield from condition(f"{key}.when", program.when, known)
    for where, url in {"url": program.url, **{f"urls.{name}": url for name, url in program.urls.items()}}.items():
        yield from placeholders(f"{key}.{where}", url, [*known, "os", "arch"])
        if not url.startswith("{{"):
            yield from by_rule(f"{key}.{where}", templates.render(url, {}), of_type("url"))
    for platform in program.urls:
        if not _PLATFORM.fullmatch(platform):
            yield f"{key}.urls.{platform}", f"'{platform}' is not a platform, such as linux-amd64 or darwin-arm64"
    if program.path.startswith("/") or ".." in program.path.split("/"):
        yield f"{key}.path", "path starts at the top of the archive, and holds no '..'"

"""Reading what facts.sh says about a host."""

import os
import re
import shlex
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from msgspec import structs

from bootstrap.discover import runai_cli
from bootstrap.facts import UNIDENTIFIED, Choices, Clients, HostFacts, Interpreter, Newest, processor_name
from bootstrap.formats import projects, startup_files
from bootstrap.resources.python.project_source import fetched
from bootstrap.transport import startup
from bootstrap.transport.login_shell import in_login_shell
from bootstrap.transport.queries import Ask, Output

_SCRIPT = runai_cli.ASK + Path(__file__).with_name("facts.sh").read_text()
FACTS = Ask(_SCRIPT, touches="the facts", library=startup.FUNCTIONS)


def parse(text: str, noise: str, earlier: HostFacts, is_local: bool) -> HostFacts:
    facts: dict[str, list[str]] = defaultdict(list)
    for line in text.splitlines():
        key, _, value = line.partition("=")
        facts[key].append(value)

    def one(key: str) -> str:
        return facts[key][0] if facts[key] else ""

    account = re.match(r"uid=(\d+)(?:\((.*?)\))? gid=", one("session"))
    if account is None:
        return earlier
    pythons = [Interpreter(path, _version(path), lacks_pip=path in facts["lacks_pip"]) for path in facts["python"]]
    if is_local:
        pythons.append(Interpreter(os.path.realpath(sys.executable), (sys.version_info.major, sys.version_info.minor)))
    return HostFacts(
        home=os.path.normpath(one("home")),
        user=account[2] or account[1],
        uid=int(account[1]),
        hostname=one("hostname"),
        platform=_platform(one("platform"), earlier.platform),
        shell=one("shell"),
        session_groups=_groups(one("session")),
        account_groups=_groups(one("account")),
        network_mounts=[re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), each) for each in facts["mount"]],
        pythons=list(dict.fromkeys(pythons)),
        searched_pythons=earlier.searched_pythons,
        conda=one("conda"),
        pixi=one("pixi"),
        projects=earlier.projects,
        newest=earlier.newest,
        variables=earlier.variables,
        gid=next(iter(_groups(one("session"))), -1),
        clients=Clients(
            processor=processor_name(one("platform").rpartition("-")[2]),
            tools=facts["tool"],
            kubeconfigs=list(dict.fromkeys(path for path in one("kubeconfig").split(":") if path.startswith("/"))),
            docker_config=one("docker_config"),
            runai=one("runai"),
        ),
        tools=facts["tool"],
        startup_files=facts["startup"],
        lmod=one("lmod"),
        tcl_modules=one("tcl_modules"),
        terminal_shell=startup_files.started_shell(facts["bash_line"] + facts["own_line"], one("shell"), one("home")),
        bashrc_reads_system=startup_files.reads_the_systems(facts["bashrc_line"]),
        login_blocker=one("login_ends") and (startup.culprit(text) or "a start-up file ends the shell"),
        laptops=sorted(facts["laptop"]),
        startup_noise=noise,
    )


def with_projects(facts: HostFacts, folders: dict[str, Choices], answers: dict[str, object]) -> HostFacts:
    """What was last seen of a folder stands while it is away, so that its environment is not taken for another."""
    found = {path: facts.projects[path] for path in folders if path in facts.projects}
    for path, answer in answers.items():
        if isinstance(answer, Output) and (texts := fetched(answer.text)) is not None:
            found[path] = projects.read(texts, folders[path]).project
    return structs.replace(facts, projects=found)


def of_newest(root: str, names: Iterable[str]) -> Ask:
    """Asks which folder and environment of each project are the newest."""
    files = shlex.join(f".{name}.labstrap/newest" for name in names)
    return Ask(f"cd {shlex.quote(root)} && grep -s '' /dev/null {files}", touches=root)


def with_newest(facts: HostFacts, names: Iterable[str], said: object) -> HostFacts:
    if not isinstance(said, Output):
        return facts
    found = dict(re.findall(r"(?m)^\.(.*)\.labstrap/newest:(.*)$", said.text))
    return facts.with_newest({name: Newest.read(found.get(name, "")) for name in names})


def of_variables(names: list[str]) -> Ask:
    lines = "; ".join(f"printf '%s\\n' \"{name}=${{{name}-}}\"" for name in names)
    return Ask(in_login_shell(lines), touches="the variables")


def with_variables(facts: HostFacts, said: object) -> HostFacts:
    """One that has gone keeps its value, or all that lies under it would count as no longer wanted."""
    found = re.findall(r"(?m)^(\w+)=(.+)$", said.text) if isinstance(said, Output) else []
    return structs.replace(facts, variables=facts.variables | dict(found)) if found else facts


def _platform(reported: str, earlier: str) -> str:
    """Environments lie under this name, so one that was saved with RHEL's minor version stays."""
    name = re.sub(r"[^a-z0-9._-]", "", reported.lower())
    return earlier if re.sub(r"\.\d+(?=-[^-]+$)", "", earlier) == name else name


def _version(path: str) -> tuple[int, int]:
    # A shim may start another version than the one in its name.
    named = None if "/shims/" in path else re.search(r"python3\.(\d+)m?$", path)
    return (3, int(named[1])) if named else UNIDENTIFIED


def _groups(identity: str) -> dict[int, str]:
    """From the output of `id`, since `id -Gn` cannot tell one name with a space from two names."""
    listed = identity.partition(" gid=")[2].split(" context=")[0]
    return {int(gid): name or gid for gid, name in re.findall(r"(?:^|[,=])(\d+)(?:\((.*?)\)(?=,| |$))?", listed)}

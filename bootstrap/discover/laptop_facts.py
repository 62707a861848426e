"""Finding out about the laptop."""

import contextlib
import os
import platform
import re
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from msgspec import structs

from bootstrap import locations
from bootstrap.discover import runai_cli, windows_facts
from bootstrap.discover.editors import editors
from bootstrap.discover.route import Router, socket_folder
from bootstrap.errors import Refusal
from bootstrap.facts import Choices, Clients, LaptopFacts, LaptopProject, Project, processor_name
from bootstrap.features import project
from bootstrap.formats import projects, ssh_keys
from bootstrap.formats.projects import names
from bootstrap.formats.text import decode, plain
from bootstrap.profiles.answers import Answers
from bootstrap.resources.containers.credential_store import CredentialStore
from bootstrap.resources.kube.config import KubeConfig
from bootstrap.resources.python.environment import Environment
from bootstrap.resources.python.pod_env import PodEnv
from bootstrap.resources.software.extension import Extension
from bootstrap.resources.ssh.ssh_key import public_key_of
from bootstrap.state import migrations, store
from bootstrap.state.store import Setup
from bootstrap.transport import laptop
from bootstrap.transport.queries import Look
from bootstrap.transport.user_config import BrokenConfig, UserConfig
from bootstrap.writer import digest

_MOST_SEARCHED, _LARGEST_SEARCHED = 300, 512_000


def laptop_facts(setup: Setup, answers: Answers) -> LaptopFacts:
    home, job = locations.home(), store.editor_job_file(setup.name)
    facts = LaptopFacts(
        home=home,
        system=sys.platform,
        uid=-1 if locations.is_native_windows() else os.getuid(),
        editor_job=job.read_text() if job.exists() else None,
        project=_project(setup, answers),
        shell=os.environ.get("SHELL") or "bash",
        python=sys.executable,
        clients=_clients(setup) if answers.text("kube_place") else _platform(),
        kube_entries=setup.kube_entries,
    )
    if answers.is_local:
        return facts
    if shutil.which("ssh") is None:
        raise Refusal("the ssh command was not found", next_step="Install OpenSSH's client (openssh-client).")
    config, problem, key = UserConfig(home, setup.name), "", locations.expand(answers.text("key"), home)
    router = Router(config, home, locations.home_is_redirected(), socket_folder(home, answers.text("user")))
    try:
        route = router.route(setup.name, answers)
    except BrokenConfig as error:
        config.text, problem = "", config.problem() or str(error)
        route = router.route(setup.name, answers)
    is_skipped = "windows" in answers.items("skip") and not locations.is_native_windows()
    windows, windows_problem = (None, "") if is_skipped else windows_facts.find(setup.windows)
    setup.windows = windows or setup.windows
    hops = route if windows else []
    recorded = {hop.known_as: ssh_keys.known_keys(laptop.read(hop.known_hosts), hop.known_as) for hop in hops}
    # An editor that a setup has dealt with stays its concern, even where PATH does not show it.
    known = {each.editor.id for each in setup.settled.values() if isinstance(each, Extension)}
    return structs.replace(
        facts,
        redirected=router.redirected,
        route=route,
        socket_folder=router.sockets,
        aliases=sorted(config.aliases()) if answers.profile.login.compute_nodes else [],
        ssh_config_problem=problem,
        public_key=answers.text("agent_key") or (public_key_of(key) if answers.holds("key") else ""),
        certificates=[path.as_posix() for path in Path(home, ".ssh").glob("*-cert.pub")],
        windows=windows,
        windows_aliases=list(UserConfig(windows.profile, setup.name).aliases()) if windows else [],
        windows_problem=windows_problem,
        recorded_keys={name: keys[0] for name, keys in recorded.items() if keys},
        editors=editors(home, sys.platform, known, windows) if answers.text("vscode") == "yes" else [],
        trusted_keys=dict(setup.trusted_keys),
    )


def _platform() -> Clients:
    return Clients(system=sys.platform, processor=processor_name(platform.machine().lower()))


def _clients(setup: Setup) -> Clients:
    """A timer has none of the user's variables, so without them the files are those that were last in order."""
    kube, credential_store = setup.settled.get("kube.config"), setup.settled.get("registry.store")
    listed = [os.path.abspath(path) for path in os.environ.get("KUBECONFIG", "").split(os.pathsep) if path]
    client = credential_store.client if isinstance(credential_store, CredentialStore) else None
    path = f"{os.environ.get('PATH', '')}:/usr/local/bin:/opt/homebrew/bin"
    return structs.replace(
        _platform(),
        tools=[client.tool] if client else [tool for tool in ("docker", "podman") if shutil.which(tool, path=path)],
        runai=runai_cli.on_laptop(),
        kubeconfigs=list(dict.fromkeys(listed or (kube.files if isinstance(kube, KubeConfig) else ()))),
        docker_config=os.environ.get("DOCKER_CONFIG")
        or (os.path.dirname(client.config) if client and client.tool == "docker" else ""),
    )


def _project(setup: Setup, answers: Answers) -> LaptopProject | None:
    """Read what `env_file` has on the laptop, or last had."""
    path = locations.expand(answers.text("env_file") or ".", locations.home())
    if not path.startswith("/") or setup.fleet:
        return None
    (folder, name), choices = os.path.split(path), project.for_file(project.choices(answers, setup.host_facts.platform))
    if os.path.isfile(path):
        return LaptopProject(folder, *read_project(folder, choices))
    for settled in (each for each in setup.settled.values() if isinstance(each, Environment | PodEnv)):
        source = settled.source
        if source and source.project and source.texts and (source.on_laptop, source.choices.file) == (folder, name):
            return LaptopProject(folder, source.project, source.texts)
        if earlier := migrations.env_file_text(settled, path):
            texts = {name: earlier}
            return LaptopProject(folder, projects.read(texts, choices).project, texts)
    return None


def read_project(folder: str, choices: Choices, sent: Iterable[str] = ()) -> tuple[Project, dict[str, str]]:
    """Read the project in a folder on the laptop. Also returns the texts of the files that it was read from.

    `sent` are the paths that would go to the host, among which further package files are looked for.
    """

    def relative(line: re.Match[str]) -> str:
        """A full path is the laptop's if the laptop has that file, which must then go along."""
        return line[0].replace(line[1], os.path.relpath(line[1], folder)) if os.path.isfile(line[1]) else line[0]

    texts, due, tried = dict[str, str](), projects.to_fetch(choices), set[str]()
    due += [] if choices.file else [*names.FOREIGN, *_searched(folder), *filter(names.is_package_file, sent)]
    while due:
        for name in due:
            if (entry := laptop.look(Look(os.path.join(folder, name), read=True))).kind == "file":
                texts[name] = _as_fetched(name, entry.content)
            elif names.is_lock(name) and entry.problem and not entry.absent:
                # It is too large for a look.
                with contextlib.suppress(OSError):
                    texts[name] = _as_fetched(name, Path(folder, name).read_bytes())
        texts = {
            name: re.sub(r"(?m)^(?:-[rc]|--requirement|--constraint)[ =]*(/\S+) *$", relative, text)
            for name, text in texts.items()
        }
        found, tried = projects.read(texts, choices).project, tried | set(due)
        due = [name for name in found.reads if name not in tried]
    return found, {
        name: text
        for name, text in texts.items()
        if name in (found.file, *found.reads, *(found.r.reads if found.r else ()))
    }


def _as_fetched(name: str, content: bytes) -> str:
    """As much of a file as a host would tell."""
    if names.is_lock(name):
        return digest(content) + names.gist(name, plain(content.decode(errors="replace")))
    if name.endswith(".py") and os.path.basename(name) != "setup.py":
        from bootstrap.formats.projects import script

        return script.block_of(plain(content.decode(errors="replace")))
    return decode(content)


def _searched(folder: str) -> list[str]:
    """The small files that show by a line that they list packages."""
    found, telling = [], re.compile(names.TELLING_LINE.encode(), re.MULTILINE)
    paths = (path for each in names.SEARCHED_FOLDERS for path in Path(folder, each).glob("*.*"))
    for path in sorted(each for each in paths if each.suffix in names.SEARCHED_ENDINGS)[:_MOST_SEARCHED]:
        with contextlib.suppress(OSError):
            if path.is_file() and path.stat().st_size < _LARGEST_SEARCHED and telling.search(path.read_bytes()):
                found.append(path.relative_to(folder).as_posix())
    return found

"""Where an environment's project lies, and what its files ask for."""

import base64
import posixpath
import re
import shlex
from typing import Any

from msgspec import Struct

from bootstrap.facts import Choices, Project
from bootstrap.formats import projects, text
from bootstrap.formats.projects import names
from bootstrap.resources.base import View
from bootstrap.transport.queries import Ask, Query
from bootstrap.transport.shell_library import Library

SHELL = Library(__file__, "environments.sh")


def fetching(folder: str, choices: Choices, project: Project | None) -> Ask:
    wanted = sorted({*projects.to_fetch(choices), *(project.reads if project else ())})
    calls = [["project_files", folder, names.GIST, *wanted]]
    if not choices.file:
        calls.append(["other_files", names.TELLING_LINE, " ".join(names.FOREIGN)])
        calls.append(["package_files", names.PACKAGE_FILE, names.PASSED_OVER])
    return Ask("\n".join(map(shlex.join, calls)), touches=folder, library=SHELL.text)


def fetched(said: str) -> dict[str, str] | None:
    """None if the folder is missing or empty."""
    files = re.findall(r"(?m)^@@file (.*)\n((?:[A-Za-z0-9+/=]*\n)*)", said)
    # One that was both read and only named keeps its text.
    texts = {name: text.decode(base64.b64decode(content)) for name, content in sorted(files)}
    return texts if said.startswith("@@folder") else None


def after_an_edit(resource_id: str, view: View) -> str:
    """The command that follows a change to a project's files. A synced one's are changed on the laptop, and sent."""
    return f"labstrap sync {view.setup}" if view.project or resource_id.startswith("projects.") else view.again


class Source(Struct, frozen=True, kw_only=True, omit_defaults=True):
    # On the host.
    folder: str
    choices: Choices = Choices()
    # None until the folder has been seen.
    project: Project | None = None
    # The name of a synced project.
    synced: str = ""
    # For an env_file on the laptop: its folder there, and the texts, unless one of them seems to hold a secret.
    on_laptop: str = ""
    texts: dict[str, str] = {}

    @property
    def found(self) -> Project | None:
        return self.project if self.project and self.project.file else None

    def queries(self) -> list[Query]:
        return [] if self.on_laptop else [self._fetching()]

    def is_at_hand(self, view: View) -> bool:
        return self.project is not None and self._texts(view) is not None

    def how_to_set(self, view: View) -> str:
        return f"labstrap sync {view.setup} --set" if self.synced else f"{view.again} --set"

    def described(self) -> str:
        """What is installed from it, and all that is not as written."""
        if not (project := self.found):
            return "" if self.project else "the packages that the project lists, if any"
        parts = [*project.selection, *([f"from {', '.join(project.channels)}"] if project.channels else [])]
        return f"the packages of {project.title}" + (f" ({', '.join(parts)})" if parts else "")

    def notes(self) -> str:
        return "".join(f"\n- {note}" for note in (self.project.notes if self.project else ()))

    def step(self, view: View, folder: str = "") -> dict[str, Any]:
        """The installer's keys. `folder` is where the installer sees the project, if not where the host does."""
        if not (project := self.found):
            return {}
        texts = self._texts(view) or {}
        files = {name: each for name, each in texts.items() if self.on_laptop and not names.is_lock(name)}
        is_bare = project.lock and not (project.requirements or project.conda or project.roots)
        keys = self.location(folder) | {"files": files} | ({"has_no_roots": True} if is_bare else {})
        return keys | projects.read(texts, self.choices).step

    def location(self, folder: str = "") -> dict[str, Any]:
        """Those of the installer's keys that say which file it is."""
        project = self.found or Project()
        return {
            "format": project.format,
            "folder": posixpath.normpath(posixpath.join(folder or self.folder, project.folder)),
            "file": posixpath.relpath(project.file, project.folder or "."),
            "lock": project.lock,
            "stamp": project.stamp,
        }

    def _texts(self, view: View) -> dict[str, str] | None:
        if self.on_laptop:
            return view.laptop.project.texts if view.laptop.project else self.texts
        return fetched(view[self._fetching()].text)

    def _fetching(self) -> Ask:
        return fetching(self.folder, self.choices, self.project)

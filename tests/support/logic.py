"""The engine on resources that a test lists, with a host whose answers the test gives. No process is started."""

import functools

import pytest

from bootstrap.dialogue import Dialogue
from bootstrap.engine import plan, undo_steps
from bootstrap.engine.compare import Comparison
from bootstrap.engine.session import Session
from bootstrap.engine.wanted import Wanted
from bootstrap.facts import HostFacts, Interpreter, LaptopFacts
from bootstrap.features.context import Context
from bootstrap.profiles import loading
from bootstrap.profiles.answers import Answers
from bootstrap.resources.files.directory import Directory
from bootstrap.resources.files.file import File
from bootstrap.state.journal import Inputs
from bootstrap.state.store import Setup
from bootstrap.transport.queries import Entry, Look, Output

HOME, UID = "/home/ada", 1000
ABSENT = Entry(kind="absent", writable=True, anchor=HOME)
UNREADABLE = Entry(kind="unreadable", problem="Permission denied", anchor=HOME)


def entry(kind="file", content="", **keys):
    usual = {"mode": 0o644 if kind == "file" else 0o755, "uid": UID, "gid": UID, "group": "ada", "writable": True}
    return Entry(kind=kind, content=content.encode(), **usual | keys)


def resource(kind, name, **keys):
    return kind(**{"id": name, "place": "remote", "reason": name, "path": f"{HOME}/{name}"} | keys)


def file(name, content="ours", **keys):
    return resource(File, name, content=content, **keys)


def folder(name, **keys):
    return resource(Directory, name, **keys)


@functools.cache
def _generic():
    return loading.load("generic")


def saved(name="lab", settled=(), has_python=True):
    pythons = [Interpreter("/usr/bin/python3", (3, 11))] if has_python else []
    return Setup(
        name=name,
        login="local",
        inputs=Inputs(pinned=_generic(), given={"host": "local", "vscode": "no"}),
        host_facts=HostFacts(user="ada", home=HOME, uid=UID, gid=UID, pythons=pythons),
        settled={each.id: each for each in settled},
    )


class Scene:
    def __init__(self, resources, found, others=(), **settings):
        """`found` has what is at each name in the host's home. The rest is absent."""
        self.resources, self.found = resources, found
        self.session = Session(saved(**settings), Dialogue(), others=list(others))
        self.session._observe_host = lambda _, resources_of, tries_imports: {
            query: self._answer(query) for each in resources_of() for query in each.queries()
        }

    def _answer(self, query):
        return self.found.get(query.path.removeprefix(f"{HOME}/"), ABSENT) if isinstance(query, Look) else Output(0, "")

    def compared(self, attempts=None):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Comparison, "wanted", lambda _: Wanted(self.resources, set()))
            return Comparison(self.session, attempts)

    def ready(self, postponed=()):
        return [each.id for each in plan.ready(self.compared(), postponed)]

    def undo_plan(self, steps):
        return undo_steps.plan(self.session, steps)


def site_context(site, **given):
    """What a feature knows of a site before any login."""
    return Context(site, Answers(loading.load(site), {}, given), LaptopFacts(home="/h", system="linux"), HostFacts())

"""What each format version stored must open, whole, in every later one. The files in stored/ are never rewritten."""

import json

import msgspec
import pytest
from support import logic
from support.needs import ROOT

from bootstrap.engine import plan
from bootstrap.profiles import loading
from bootstrap.resources.base import Trace
from bootstrap.state import history, migrations, store
from bootstrap.state.journal import Inputs, Step
from bootstrap.state.store import Setup
from bootstrap.timers import settings
from bootstrap.writer import digest

VERSIONS = sorted((ROOT / "tests/stored").iterdir())


def is_kept(old, new):
    if isinstance(old, dict):
        return all(key in new and is_kept(value, new[key]) for key, value in old.items())
    if isinstance(old, list) and any(isinstance(each, dict) for each in old):
        return len(old) == len(new) and all(map(is_kept, old, new))
    # A set is written in any order.
    return sorted(map(str, old)) == sorted(map(str, new)) if isinstance(old, list) else old == new


@pytest.mark.parametrize("version", VERSIONS, ids=lambda path: path.name)
def test_it_opens_whole_and_its_journal_still_works(laptop, monkeypatch, version):
    monkeypatch.setenv("XDG_STATE_HOME", str(laptop.home / ".local/state"))
    for path in version.glob("*/*.json"):
        text = path.read_text().replace('"/laptop/', f'"{laptop.folder}/').replace(" /laptop/", f" {laptop.folder}/")
        laptop.write(f".local/state/labstrap/{path.relative_to(version)}", text)
        load = {"setups": store.load, "history": history.load, "schedule": lambda _: settings.load()}[path.parent.name]
        assert is_kept(json.loads(text), json.loads(msgspec.json.encode(load(path.stem)))), path
    assert [each["name"] for each in json.loads(laptop.json("list").out)["setups"]] == ["lab", "vision-machines"]
    laptop.run("export", "vision-machines", "project")

    note = laptop.write("note", "hello")
    assert laptop.check("lab", "--only", "laptop", expect=1).results["file:~/note"]["status"] == "ok"
    laptop.run("remove", "lab", "--forget", "--yes")
    assert not note.exists()


def test_the_present_format_has_its_files():
    assert str(store.FORMAT) in [path.name for path in VERSIONS]


def test_a_profile_that_was_pinned_without_its_launchers_options_gets_them():
    today = loading.load("dsmlp")
    earlier = msgspec.to_builtins(Setup(name="dsmlp", inputs=Inputs(pinned=today)))
    del earlier["inputs"]["pinned"]["profile"]["pods"]["launcher"]
    migrations.migrate(setup := msgspec.convert(earlier, Setup))
    assert setup.inputs.pinned.profile.pods == today.profile.pods


@pytest.mark.parametrize(("tcl_modules", "stays"), [("/opt/modules", True), ("", False)])
def test_an_activation_script_beside_a_tcl_modulefile_stays(tcl_modules, stays):
    script = logic.file("activate-work.sh", id="modules.script")
    scene = logic.Scene([], {"activate-work.sh": logic.entry(content="ours")})
    setup = scene.session.setup
    setup.host_facts = msgspec.structs.replace(setup.host_facts, tcl_modules=tcl_modules)
    setup.inherited = [Step(resource=script, trace=Trace(kind="absent", after=digest(b"ours")))]
    migrations.migrate(setup)
    assert bool(plan.unwanted(scene.compared())) != stays

"""Tables for what the engine decides: compare, plan, readiness, undo and exit codes."""

import re
from pathlib import Path

import pytest
from support.logic import ABSENT, HOME, UNREADABLE, Scene, entry, file, folder, resource, saved

import bootstrap
from bootstrap.engine import dispatch
from bootstrap.engine.dispatch import Task
from bootstrap.profiles import loading, sources
from bootstrap.profiles.answers import KEYS
from bootstrap.resources.base import Finding, Trace
from bootstrap.resources.files.block import Block
from bootstrap.resources.files.link import Link
from bootstrap.resources.files.starter import Starter
from bootstrap.resources.python.conda import CondaBase
from bootstrap.results import Result, exit_code, worst
from bootstrap.state import journal
from bootstrap.state.journal import Run, Step
from bootstrap.transport.queries import NoAnswer
from bootstrap.writer.disk import digest

LINK = resource(Link, "x", to="/share/x")
BLOCK = resource(Block, "x", label="lab", content="umask 007")
MARKED = "mine\n# >>> labstrap lab >>>\n{}\n# <<< labstrap lab <<<\n"
OURS, THEIRS = digest(b"ours"), digest(b"theirs")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", "")


@pytest.mark.parametrize(
    ("wanted", "found", "settled", "status", "cause", "is_repairable"),
    [
        (file("x"), entry("file", "ours"), None, "ok", None, False),
        (file("x"), ABSENT, None, "drift", "missing", True),
        (file("x"), ABSENT, file("x"), "drift", "missing", True),
        (file("x"), entry("file", "theirs"), None, "drift", "missing", True),
        (file("x"), entry("file", "theirs"), file("x"), "drift", "edited", True),
        (file("x"), entry("file", "old"), file("x", "old"), "drift", "profile_changed", True),
        (file("x", mode=0o600), entry("file", "ours"), file("x", mode=0o600), "drift", "edited", True),
        (file("x"), entry("file", "theirs", mode=0o444), None, "waiting", None, False),
        (file("x"), entry("absent", writable=False), None, "waiting", None, False),
        (file("x"), entry("directory"), None, "waiting", None, False),
        (file("x"), entry("directory"), file("x"), "drift", "edited", True),
        (file("x"), UNREADABLE, file("x"), "unknown", None, False),
        (file("x"), NoAnswer("it hangs"), file("x"), "unknown", None, False),
        (folder("x", mode=0o755), entry("directory", mode=0o2755), None, "ok", None, False),
        (folder("x", mode=0o755, may_be_tighter=True), entry("directory", mode=0o700), None, "ok", None, False),
        (folder("x", mode=0o700), entry("directory"), folder("x", mode=0o700), "drift", "edited", True),
        (folder("x", group="vision"), ABSENT, None, "waiting", None, False),
        (folder("x", personal=True), entry("directory", uid=7), None, "waiting", None, False),
        (LINK, entry("link", target="/share/../share/x"), None, "ok", None, False),
        (LINK, entry("link", target="/elsewhere"), LINK, "drift", "edited", True),
        (LINK, entry("file"), None, "waiting", None, False),
        (BLOCK, entry("file", MARKED.format("umask 007")), None, "ok", None, False),
        (BLOCK, entry("file", MARKED.format("umask 000")), BLOCK, "drift", "edited", True),
        (BLOCK, entry("file", "mine\n"), BLOCK, "drift", "missing", True),
        (BLOCK, entry("file", "# >>> labstrap lab >>>\n"), BLOCK, "waiting", None, False),
    ],
)
def test_compare(wanted, found, settled, status, cause, is_repairable):
    finding = Scene([wanted], {"x": found}, settled=[settled] if settled else []).compared().findings["x"]
    assert (finding.status, finding.cause, bool(finding.action)) == (status, cause, is_repairable)


CHAIN = [folder("a"), folder("b", needs=("a",)), file("c", needs=("b",)), file("d")]


@pytest.mark.parametrize(
    ("found", "attempts", "planned", "blocked"),
    [
        ({}, {}, "abcd", {}),
        ({"a": entry("directory"), "d": entry("file", "ours")}, {}, "bc", {}),
        ({"a": UNREADABLE}, {}, "d", {"b": "a", "c": "a"}),
        ({"b": entry("file")}, {}, "ad", {"c": "b"}),
        ({"a": UNREADABLE, "b": entry("directory")}, {}, "cd", {}),
        ({}, {"a": Finding("drift", "failed: no room", cause="failed")}, "d", {"b": "a", "c": "a"}),
        ({}, {"d": Finding("drift", "", cause="failed")}, "abc", {}),
    ],
)
def test_plan(found, attempts, planned, blocked):
    comparison = Scene(CHAIN, found).compared(attempts)
    assert "".join(each.id for each in comparison.actionable()) == planned
    assert {name: each.blocked_by for name, each in comparison.findings.items() if each.blocked_by} == blocked


@pytest.mark.parametrize(("theirs", "status"), [("ours", "drift"), ("other", "waiting")])
def test_plan_beside_another_setup(theirs, status):
    scene = Scene([file("x")], {}, others=[saved("other", [file("x", theirs)])])
    assert scene.compared().findings["x"].status == status


@pytest.mark.parametrize(
    ("work", "steps"),
    [
        ([("files", "a", ""), ("files", "b", "a")], ["ab"]),
        ([("tool", "a", ""), ("files", "b", "")], ["b", "a"]),
        ([("files", "a", ""), ("tool", "b", "a"), ("files", "c", "b"), ("files", "d", "c")], ["a", "b", "cd"]),
    ],
)
def test_file_work_takes_as_few_tasks_as_its_order_allows(work, steps):
    made = dispatch.steps_of([Task(role, {"id": name, "needs": tuple(needs)}) for role, name, needs in work])
    assert ["".join(item["id"] for item in step.get("wanted", [step])) for step in made] == steps


CONDA = resource(CondaBase, "conda", needs=("a",), packages=("conda",), channel="c", urls=("u",), sha256="0")
AWAITING = resource(Starter, "s", needs=("a",), content="")


@pytest.mark.parametrize(
    ("resources", "found", "has_python", "ready"),
    [
        (CHAIN, {}, True, ["a", "b", "c", "d"]),
        ([folder("a"), AWAITING, file("t", needs=("s",))], {}, True, ["a"]),
        ([folder("a"), AWAITING, file("t", needs=("s",))], {"a": entry("directory")}, True, ["s", "t"]),
        ([folder("a"), CONDA, file("d"), file("key", access=True)], {}, False, ["a", "conda", "key"]),
        ([folder("a"), CONDA, file("d")], {}, True, ["a", "conda", "d"]),
    ],
)
def test_readiness(resources, found, has_python, ready):
    assert Scene(resources, found, has_python=has_python).ready() == ready


@pytest.mark.parametrize(("found", "ready"), [({}, ["d"]), ({"a": entry("directory")}, ["b", "c", "d"])])
def test_what_is_postponed_holds_back_others_only_while_it_is_due(found, ready):
    assert Scene(CHAIN, found).ready(postponed=["a"]) == ready


def step(wanted, dropped=False, **trace):
    return Step(resource=wanted, trace=Trace(**trace), dropped=dropped)


@pytest.mark.parametrize(
    ("done", "found", "status", "said"),
    [
        (step(file("x"), after=OURS), entry("file", "ours"), "ok", "delete the file"),
        (step(file("x"), after=OURS), entry("file", "edited"), "warning", "left: it was edited"),
        (step(file("x"), after=OURS), ABSENT, "ok", ""),
        (step(file("x"), after=OURS), UNREADABLE, "unknown", "cannot look"),
        (step(file("x"), kind="file", digest=THEIRS, after=OURS), entry("file", "ours"), "ok", "restore its earlier"),
        (step(file("x"), dropped=True), ABSENT, "ok", "write the file"),
        (step(file("x"), dropped=True), entry("file", "theirs"), "warning", "left: something else"),
        (step(folder("x")), entry("directory"), "ok", "remove the folder if it is empty"),
        (step(folder("x", mode=0o755), kind="directory", mode=0o700), entry("directory"), "ok", "give it back its"),
        (step(LINK), entry("link", target="/share/x"), "ok", "remove the link"),
        (step(LINK), entry("link", target="/elsewhere"), "ok", ""),
        (step(LINK, kind="link", target="/old"), entry("link", target="/share/x"), "ok", "link it to /old again"),
        (step(BLOCK, added=["lab"]), entry("file", MARKED.format("umask 007")), "ok", "take labstrap's block out"),
        (step(BLOCK, added=["lab"]), entry("file", MARKED.format("mine too")), "warning", "left: labstrap's block"),
        (step(BLOCK, added=["lab"]), entry("file", "# >>> labstrap lab >>>\n"), "waiting", "left alone"),
    ],
)
def test_undo(done, found, status, said):
    (planned,) = Scene([], {"x": found}).undo_plan([done])
    assert planned.finding.status == status and planned.finding.detail.startswith(said)
    assert bool(planned.item) == (status == "ok" and bool(said))


def test_undo_leaves_what_another_setup_wants():
    scene = Scene([], {"x": entry("file", "ours")}, others=[saved("other", [file("x")])])
    assert scene.undo_plan([step(file("x"), after=OURS)])[0].finding.detail == "left: the setup other uses it too"


def test_undo_goes_in_reverse_with_the_host_first_and_access_last(tmp_path):
    here = {"place": "laptop", "path": str(tmp_path / "x")}
    done = [file("entry", access=True, **here), file("key", access=True), file("a"), file("note", **here), file("b")]
    planned = Scene([], {}).undo_plan([step(each) for each in done])
    assert [each.step.resource.id for each in planned] == ["b", "a", "key", "note", "entry"]


@pytest.mark.parametrize(
    ("traces", "spanned"),
    [
        ([{"after": "1"}, {"kind": "file", "digest": "1", "after": "2"}], [("absent", "2")]),
        ([{"kind": "file", "digest": "0", "after": "1"}, {"after": "2"}], [("absent", "2")]),
        ([{"kind": "file", "digest": "0", "after": "1"}, {"kind": "file", "digest": "9", "after": "2"}], [("0", "")]),
        ([{"after": "1"}, {"dropped": True}], []),
    ],
)
def test_steps_on_one_thing_are_undone_as_one(traces, spanned):
    steps = journal.net(step(BLOCK, **each) for each in traces)
    assert [(each.trace.digest, each.trace.after) for each in steps] == spanned


def test_a_long_journal_still_reaches_the_beginning():
    runs = journal.bounded([Run(time=str(number), steps=[step(file(str(number)))]) for number in range(30)])
    assert len(runs) == journal.MAX_RUNS and runs[0].steps[0].resource.path == f"{HOME}/0"
    assert sum(len(run.steps) for run in runs) == 30


@pytest.mark.parametrize(
    ("statuses", "code", "summary"),
    [
        ("", 0, "ok"),
        ("ok skipped", 0, "ok"),
        ("ok warning", 0, "warning"),
        ("warning waiting", 4, "waiting"),
        ("waiting unknown", 3, "unknown"),
        ("waiting unknown drift ok", 1, "drift"),
    ],
)
def test_exit_code(statuses, code, summary):
    results = [
        Result(setup="lab", host=None, id="x", place="laptop", path=None, status=each, detail="")
        for each in statuses.split()
    ]
    assert (exit_code(results), worst(results)) == (code, summary)


@pytest.mark.parametrize(
    ("journals", "last"),
    [
        # The clock was set back, or the laptop has flown west.
        ({"a": [(1, "12:00+02:00"), (2, "09:00+02:00")], "b": [(1, "12:00+02:00")]}, ["a"]),
        ({"a": [(2, "09:00+02:00")], "b": [(1, "12:00+02:00")]}, ["a"]),
        ({"a": [(1, "12:00+02:00"), (2, "12:00+02:00")], "b": [(1, "12:00+02:00")]}, ["a"]),
        ({"a": [(1, "12:00+02:00")], "b": [(1, "12:00+02:00")], "c": []}, ["a", "b"]),
        # The first release gave no numbers.
        ({"a": [(0, "12:00+02:00"), (0, "09:00+02:00")], "b": [(0, "12:00+02:00")]}, ["a"]),
        ({"a": [(0, "08:00-05:00")], "b": [(0, "12:00+02:00")]}, ["a"]),
        ({"a": []}, []),
    ],
)
def test_undo_takes_the_last_run_whatever_the_clock_says(journals, last):
    runs = {host: [Run(number=n, time=f"2026-10-25T{time}") for n, time in each] for host, each in journals.items()}
    assert journal.last_run(runs) == {host: runs[host][-1] for host in last}


def test_an_answer_that_no_site_has_is_a_mistake_and_not_empty():
    answers = saved().answers()
    assert answers.text("node_pool") == "" and not answers.holds("pvc")
    for read in (answers.text, answers.items, answers.holds):
        with pytest.raises(KeyError):
            read("node_pol")


def test_the_known_answers_are_questions_of_some_site_and_the_code_reads_no_other():
    asked = {key for site in sources.site_names() for key in loading.load(site).profile.questions}
    assert KEYS - asked == {"agent_key"}
    code = "".join(path.read_text() for path in Path(bootstrap.__file__).parent.rglob("*.py"))
    clauses = " and ".join(re.findall(r"""(?<!prompts)\.(?:text|items|holds)\(["'](.+?)["']\)""", code)).split(" and ")
    assert len(clauses) > 100 and {re.match(r"\w*", each)[0] for each in clauses} <= KEYS

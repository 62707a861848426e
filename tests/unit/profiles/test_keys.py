"""Each key of a profile changes some outcome: taken out or altered, something comes out otherwise."""

import contextlib
import copy
import dataclasses
import datetime
import re
import typing
from types import SimpleNamespace

import msgspec
import pytest
from support.needs import ROOT

from bootstrap import features, schedulers
from bootstrap.cli import answering, lab_questions, prompts, sites
from bootstrap.discover import survey
from bootstrap.editor import services
from bootstrap.editor.services import Wanted
from bootstrap.engine import lookups, profile_trial
from bootstrap.engine.drafts import Draft
from bootstrap.engine.wanted import wanted
from bootstrap.errors import Refusal
from bootstrap.facts import Editor, Hop, HostFacts, LaptopFacts
from bootstrap.features import project, workplace
from bootstrap.features.context import Context, Lab
from bootstrap.fleet import groups
from bootstrap.login import login_failures
from bootstrap.profiles import loading
from bootstrap.profiles.answers import Answers, checked
from bootstrap.profiles.machine_schema import Settings
from bootstrap.profiles.question import Section
from bootstrap.profiles.schema import Profile
from bootstrap.schedulers import environment, job_limits
from bootstrap.schedulers.request import Commands, Request
from bootstrap.state.store import Machine
from bootstrap.transport import fabric_tasks
from bootstrap.transport.login import LoginFailed
from bootstrap.transport.queries import Output

TESTS = ROOT / "tests"
EXAMPLES = TESTS.with_name("examples")
SCENES = [
    (TESTS / "rare_keys.yml", {}),
    *(
        (EXAMPLES / f"{name}.yml", {"account": "a"})
        for name in ("myriad", "pbs", "alps", "perlmutter", "della", "mila")
    ),
    *((EXAMPLES / f"{name}.yml", {"host": "iccluster1.example.org"}) for name in ("greene", "haas", "oasis")),
    (
        "leonhard",
        {"account": "es_a", "python": "conda", "homes": "/cluster/work/a", "conda_mirror": "https://example.org"},
    ),
    (TESTS / "rare_pod_keys.yml", {}),
    ("euler", {}),
    ("generic", {}),
    *(("alliance", {"cluster": name}) for name in ("tamia", "fir")),
    ("alliance", {"cluster": "trillium", "account": "def-a", "vscode_everywhere": "yes"}),
    ("alliance", {"cluster": "trillium", "account": "def-a", "host": "trillium-gpu.alliancecan.ca"}),
    ("dsmlp", {"workspaces": ["A"], "cluster": "ieng6", "course": "c"}),
    ("runai", {"cluster": "rcp", "lab": "a", "homes": "/mnt/a/scratch/homes", "node_pool": ["h100"]}),
]
# Keys that act only in a real login or run, each with a test that shows it.
ELSEWHERE = {
    "format": "test_a_bad_profile_is_refused_with_the_cause",
    "extends": "test_show_says_where_each_value_came_from",
    "markers": "test_started_on_the_site_itself_it_says_where_to_run",
    "host_keys": "test_a_published_fingerprint_is_enforced_for_the_sites_own_host_name",
    "hosts": "test_further_hosts_come_and_go_with_the_profile",
    "resources.every_host": "test_further_hosts_come_and_go_with_the_profile",
    "accept": "test_the_board_shows_versions_drift_and_gpus_and_findings_can_be_accepted",
    "login.keys_hide_prompts": "test_the_first_login_offers_no_key_that_could_hide_its_prompts",
    "login.ssh_to_nodes": "test_where_nodes_take_no_ssh_the_way_is_through_slurm",
    "services.local_port": "test_tensorboard_answers_only_its_owner",
    "services.package": "test_on_a_plain_host_and_code_server_reads_the_projects_settings",
    "editor.job_note": "test_every_cluster_side_by_side_with_scripts_that_slurm_accepts",
    **dict.fromkeys(("machine.hosts", "machine.roster"), "test_the_example_makes_three_wiped_machines_the_labs"),
    **dict.fromkeys(
        ("machine.resources.place", "machine.resources.in_job", "machine.resources.every_host"),
        "test_a_mistake_in_the_machines_part_is_refused_before_any_login",
    ),
    "schedulers.shares_files": "test_a_described_scheduler_with_commands_of_its_own",
    "machine.gids": "test_two_hosts_with_swapped_uids_are_adopted_renumbered_and_made_again",
    "machine.batch": "test_hosts_change_in_batches_that_stop_at_the_first_failure",
    "machine.columns": "test_a_forms_export",
    "machine.forbidden": "test_a_site_where_nobody_is_root_is_refused",
    **dict.fromkeys(("login.before_first", "help.fingerprints"), "test_each_site_asks_six_questions_at_most"),
    **dict.fromkeys(
        ("git_hosts.fingerprints", "git_hosts.keys_page"), "test_a_profile_can_describe_the_labs_git_server"
    ),
    **dict.fromkeys(("unattended.no_logins", "unattended.no_timers"), "test_a_sites_rules_hold"),
}
REQUESTS = [
    Request("a", minutes=2),
    Request("a", minutes=20, is_test=True),
    Request("a", minutes=90, is_test=True),
    Request("a", minutes=20, gpus=1, is_test=True, interactive=True),
    Request("a", minutes=99999, cpus=999, gpus=16, megabytes=10**6),
    Request("a", gpus=2, gpu_model="h100", array="1-2"),
]
SAID = "def-pi es_lab aip-x\n7.server\n7 0.5 a ada Eqw d t 1\n8 0.5 a ada r d t 1\n9.s ada q a 1 1 1 1 1 F 0\n"
HOP = Hop(alias="lab", hostname="iccluster1", user="ada", port=22, socket="/s/s", known_hosts="", known_as="")
EDITOR = Editor(**dict.fromkeys(Editor.__struct_fields__[:-1], "code"))
LAPTOP = LaptopFacts(home="/laptop", system="linux", route=[HOP], editors=[EDITOR])
HOST = HostFacts(home="/home/ada", user="ada", uid=1, gid=1, platform="a-x86_64", tools=["apt-get"])


def leaves(kind, prefix=""):
    """The schema's keys, with NAME for a key that the profile chooses."""
    while typing.get_origin(kind) in (dict, list):
        prefix, kind = prefix + "NAME.", typing.get_args(kind)[-1]
    if not (isinstance(kind, type) and issubclass(kind, Section)):
        return {prefix.replace("NAME.", "").rstrip(".")}
    fields = msgspec.structs.fields(kind)
    return {key for field in fields for key in leaves(field.type, f"{prefix}{field.encode_name}.")}


def set_in(value, kind, path=(), key=""):
    """Each key that a profile sets, with the way to its value."""
    if typing.get_origin(kind) in (dict, list) and leaves(kind) != {""}:
        for name, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from set_in(each, typing.get_args(kind)[-1], (*path, name), key)
    elif isinstance(kind, type) and issubclass(kind, Section):
        for field in (field for field in msgspec.structs.fields(kind) if field.encode_name in value):
            name = field.encode_name
            yield from set_in(value[name], field.type, (*path, name), f"{key}.{name}".lstrip("."))
    else:
        yield key, path


def outcomes(pinned, given, asked):
    """Each is worked out only when it is looked at."""
    answers = Answers(pinned, {"key": "~/.ssh/key", "user": "ada"}, given)
    context = Context("lab", answers, LAPTOP, HOST)
    stamps = [each.commands().stamp for each in features.lookups.resources(context)]
    confirmed = dataclasses.replace(context, confirmed=stamps)
    machine = Lab([], {}, {}, True, datetime.date(2026, 1, 1))
    names = groups.names_of(Machine(given={"host": "a.example.org"}), pinned)
    on_machine = Answers(groups.profile_for(pinned, names), {"key": "~/.ssh/key", "user": "ada"}, given)

    def questions():
        asked.clear()
        lab_questions.ask(pinned, {})
        for key in answers.applicable():
            answering.ask(Draft("lab", pinned, None, {}), key, survey.Survey(found={"shares": ["/a"]}))
        return list(asked), profile_trial.rehearse(pinned, given)

    yield lambda: wanted(context).resources
    for host in (
        msgspec.structs.replace(HOST, platform="ubuntu24.04-x86_64"),
        msgspec.structs.replace(HOST, tools=["dnf"]),
    ):
        yield lambda host=host: wanted(Context("lab", on_machine, LAPTOP, host, lab=machine)).resources
    yield lambda: (list(sites._described(pinned)), project.choices(answers), survey.script(answers.profile, HOST, True))
    yield lambda: lookups.candidates(
        SimpleNamespace(context=lambda: confirmed, dialogue=SimpleNamespace(progress=id)), None
    )
    yield lambda: [
        login_failures.explain(LoginFailed(cause, HOP), context, True) for cause in ("timeout", "denied", "closed")
    ]
    yield lambda: (workplace.usual_route(context), environment.offline_note(context), job_limits.of_setup(context))
    for service in (Wanted(name, rules, ["a"]) for name, rules in answers.profile.services.items()):
        values = services.placeholders(context, "1", "secret", "/a")
        yield lambda s=service, values=values: (s.script(values), s.note(values))
    yield lambda: workplace.route(context, on_login=True)
    yield lambda: (answers.missing(), checked({"user": "a@b"}, answers.questions, {"user": ""}, ""))
    for request in REQUESTS:
        scheduler = schedulers.of(context, dataclasses.replace(request, workspace="A", pod="a"))
        yield lambda s=scheduler: job_limits.require_right_host(context, s.size)
        yield lambda s=scheduler: (job_limits.objections(context, s.request, s.size), getattr(s, "preemption", str)())
        yield lambda s=scheduler: s.script(Commands(words=["true"]))
    batch = schedulers.of(context, Request("a"))
    if batch.kind.is_batch:
        yield lambda: (batch.follow_seconds, batch.read_id(SAID), batch.queue(), batch.read_queue(SAID))
        yield lambda: re.sub("-[0-9a-f]{6}", "", batch.submit(Commands(words=["true"])))
        yield lambda: (batch.cancel("1"), batch.cancel("1", ["2"], is_whole=False), environment.script(batch))
        yield lambda: (batch.shell("true", True), schedulers.of(context, Request("a", script="#$ -wd a")).remarks())
    yield questions


def variants(written, way, last):
    """Without the key; and, for one that cannot be left out, with other text."""
    changed = section = copy.deepcopy(written)
    for name in way:
        section = section[name]
    value = section.pop(last)
    yield changed
    if isinstance(value, str | dict):
        section[last] = f"{value}x" if isinstance(value, str) else {name: f"{each}x" for name, each in value.items()}
        yield changed


def seen(outcome):
    try:
        return repr(outcome())
    except Refusal as refusal:
        return refusal.problems, refusal.next_step


@pytest.fixture
def asked(monkeypatch, tmp_path):
    """All that the questions have shown."""
    shown = []

    def note(answer):
        return lambda *arguments, **keys: shown.append([each for each in arguments if not callable(each)]) or answer

    for name, answer in {"text": "", "select": "", "confirm": False}.items():
        monkeypatch.setattr(prompts, name, note(answer))
    monkeypatch.setattr(answering, "give", lambda *_: None)
    monkeypatch.setattr(Draft, "discovered", lambda _: {})
    monkeypatch.setattr(fabric_tasks, "site_command", lambda _, command: Output(0, SAID if command else ""))
    monkeypatch.setenv("HOME", str(tmp_path))
    return shown


def test_each_key_changes_some_outcome(asked):
    # A cluster's keys are laid over those of the same name.
    open_keys = {key for key in leaves(Profile) if not key.startswith("clusters.") or key == "clusters.defaults"}
    # A group of hosts adds to the machine's keys of the same name, all in one loop.
    open_keys -= leaves(Settings, "machine.groups.")
    tests = "".join(path.read_text() for path in TESTS.rglob("test_*.py"))
    assert ELSEWHERE.keys() <= open_keys and all(f"def {name}(" in tests for name in ELSEWHERE.values())
    open_keys -= ELSEWHERE.keys()
    for source, given in SCENES:
        pinned = loading.load(str(source))
        usual = [seen(each) for each in outcomes(pinned, given, asked)]
        written = msgspec.to_builtins(pinned.profile)
        for key, (*way, last) in set_in(written, Profile):
            key = key if key == "clusters.defaults" else key.removeprefix("clusters.")
            if key not in open_keys or (way[:1] == ["clusters"] and way[1] != given.get("cluster")):
                continue
            for changed in variants(written, way, last):
                # A profile that validation would refuse may fail in any way, which shows nothing.
                with contextlib.suppress(LookupError, RuntimeError, ValueError):
                    other = msgspec.structs.replace(pinned, profile=msgspec.convert(changed, Profile))
                    if any(seen(each) != old for each, old in zip(outcomes(other, given, asked), usual, strict=False)):
                        open_keys.remove(key)
                        break
    assert not open_keys, f"these change nothing: {' '.join(sorted(open_keys))}"

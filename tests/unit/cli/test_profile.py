"""profile new, validate, show and schema."""

import json

import jsonschema
import pytest
import yaml
from support.host import HOMES
from support.needs import ROOT
from support.terminal import Terminal

from bootstrap.engine import unused
from bootstrap.profiles import loading, sources
from bootstrap.profiles.answers import Answers

EXAMPLES = sorted((ROOT / "examples").glob("*.yml"))


def test_each_site_has_an_example_and_each_example_is_rehearsed_and_leaves_two_questions_at_most(laptop):
    assert {loading.load(str(path)).site for path in EXAMPLES} == {
        loading.load(name).site for name in sources.site_names()
    }
    for checked in json.loads(laptop.json("profile", "validate", *EXAMPLES).out)["profiles"]:
        assert 0 < len(set(checked["asks"]) - {"git_email"}) <= 2 and not checked["warnings"], checked


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("extends: alliance\nanswers:\n  python: conda\n", "lab.yml:3: python=conda: The Alliance asks"),
        ("resources:\n  - directory: '{{ homes }}/x'\n", "lab.yml:2: {{ homes }}"),
        ("software:\n  git: {version: 2, url: 'https://example.org/a.tgz'}\n", "lab.yml:2: git needs"),
        ("jobs: {limits: {a: {longest: soon}}}", "not a time"),
        ("resources: [{file: ~/a, content: x}, {block: ~/a, content: y}]", "want different things"),
        ("resources: [{directory: '~', mode: '0775'}]", "want different things"),
        ("resources: [{file: ~/.ssh/authorized_keys, content: x}]", "want different things"),
        ("resources: [{directory: ~/a, id: ssh.key}]", "labstrap's own"),
        ("resources: [{run: make}]", "needs 'creates' or 'check'"),
        ("resources: [{run: make, creates: out}]", "creates: 'out' must start with"),
        ("resources: [{run: make, check: x, in_job: yes, place: laptop}]", "cannot go with place"),
        ("resources: [{line: ~/a, content: x}]", "needs 'match'"),
        ("resources: [{line: ~/a, match: '(', content: x}]", "not a regular expression"),
        ("env: {'A B': x}", "not a variable's name"),
        ("hosts: {gpu: 'a b'}", "not of the form"),
        ("ssh_options: {StrictHostKeyChecking: accept-new}", "could weaken"),
        ("ssh_options: {userknownhostsfile: /dev/null}", "could weaken"),
        ("ssh_options: {HostKeyAlgorithms: +ssh-dss}", "could weaken"),
        ("ssh_options: {Include: other}", "cannot set this option"),
        ('ssh_options: {Compression: "no\\nStrictHostKeyChecking no"}', "on one line"),
        ("ssh_options: {Port: 2}", "use the answer port"),
        ("ssh_options: {Ciphers: rot13}", "lab.yml:1: ssh rejects Ciphers"),
        ("answers: {scheduler: slurm}\njobs: {options: [--time=5]}", "takes from each job's flags"),
        ("jobs: {options: [qos=long]}", "is no option"),
        ("answers: {python: conda}\njobs: {wrap: apptainer exec a.sif}", "Set python to venv or none"),
        ("storage: {quotas: {a: {command: q, pattern: '(?P<used>.)'}}}", "(?P<limit>...)"),
        ("schedulers: {mine: {submit: go}}", "a scheduler needs directive"),
    ],
)
def test_validate_finds_what_a_member_would_run_into(laptop, text, cause):
    assert cause in laptop.run("profile", "validate", laptop.profile(text), expect=2).err


def test_show_says_where_each_value_came_from(laptop):
    laptop.profile("extends: alliance\nanswers:\n  cluster: narval\n  packages: [a]\n", "base.yml")
    laptop.profile("extends: base.yml\nanswers:\n  packages: [b]\n")
    shown = {each["key"]: each for each in json.loads(laptop.json("profile", "show", "lab.yml").out)["values"]}
    assert (shown["answers.packages"]["value"], shown["answers.packages"]["from"]) == (["b"], "lab.yml:3")
    assert shown["answers.cluster"]["from"].endswith("base.yml:3")
    line = int(shown["answers.gpu_type"]["from"].removeprefix("site alliance:"))
    assert "narval.alliancecan.ca" in (ROOT / "site-profiles/alliance.yml").read_text().splitlines()[line - 1]


def test_the_schema_accepts_every_profile_here_and_catches_typos(laptop):
    validator = jsonschema.Draft202012Validator(json.loads(laptop.run("profile", "schema").out))
    for path in [*EXAMPLES, *(ROOT / "site-profiles").glob("*.yml")]:
        validator.validate(json.loads(json.dumps(yaml.safe_load(path.read_text()), default=str)))
    for typo in ({"resorces": []}, {"extends": "haas", "answers": {"hots": "a"}}, {"resources": [{"place": "moon"}]}):
        assert not validator.is_valid(typo)


def test_new_asks_only_what_members_share(laptop):
    terminal = Terminal(laptop, "profile", "new")
    terminal.choose("EPFL HaaS")
    terminal.answer("short name", "vision")
    terminal.answer("that members log in to", "node.example.org:2222")
    terminal.answer("Shared folder", "/mnt/vision #home")
    terminal.answer("Unix group:", "no")
    terminal.choose("conda")
    terminal.answer("every member gets", "numpy>=1.26,<2, jax[cuda12,tpu]")
    terminal.answer("Git repository")
    assert terminal.exit_code() == 0, terminal.text
    assert loading.load(str(laptop.folder / "vision.yml")).profile.answers == {
        "host": "node.example.org",
        "port": "2222",
        "homes": "/mnt/vision #home",
        "group": "no",
        "python": "conda",
        "packages": ["numpy>=1.26,<2", "jax[cuda12,tpu]"],
    }
    assert "exists" in laptop.run("profile", "new", "vision.yml", "--site", "haas", expect=2).err


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("answers: {python: none, packages: [a]}", "answers.packages has no effect: python is none"),
        ("answers: {scheduler: none, account: a}", "answers.account has no effect: scheduler is none"),
        ("answers: {scheduler: sge, gpu_type: a100}", "uses {{ gpu_model }}"),
        ("answers: {home_mode: '0700'}", "homes is empty"),
        ("answers: {homes: /a/of_$USER}", "write ${USER}"),
        ("resources: [{directory: /a/$(whoami)}]", "$(whoami) stays text"),
        ("env: {A: '${TMPDIR:-/tmp}', B: '$$(a) ${HOME}'}", "${TMPDIR:-/tmp} stays text"),
        ("answers: {scheduler: none}\njobs: {options: [--qos=a]}", "lab.yml:2: jobs.options has no effect"),
        ("answers: {scheduler: lsf}\neditor: {tunnel: x}", "scheduler is lsf"),
        ("extends: runai\njobs: {wrap: x}", "jobs.wrap has no effect"),
        ("extends: dsmlp\nanswers: {modules: [R]}", "have no modules"),
        ("jobs: {in_job: {cpus: 2}}", "nothing is marked in_job"),
        ("questions: {colour: {prompt: Which}}", "no placeholder and no condition"),
        ("resources: [{directory: ~/a, when: repo}]", "repo is empty"),
        ("answers: {host: a.example.org}\nhost_keys: {b.example.org: []}", "no login goes to"),
        ("guidance: [{title: a, after: [deny]}]", "no login fails with 'deny'"),
        ("resources: [{directory: ~/a, when: scheduler=slrum}]", "scheduler is never slrum"),
        ("resources: [{run: touch a1, creates: ~/a*}]", "* stays text"),
        ("env: {DATA: '{{ repo_folder }}/data'}", "env.DATA has no effect: repo_folder is empty"),
        ("clusters: {a: {}}", "no question has the key cluster"),
    ],
)
def test_validate_names_a_key_that_will_have_no_effect(laptop, text, warning):
    pinned = loading.load(str(laptop.folder / laptop.profile(text)))
    (said,) = unused.of_profile(Answers(pinned, {}, {}))
    assert warning in said


def test_validate_and_setup_both_say_what_has_no_effect(local):
    local.profile("answers: {host: local, python: none, packages: [a]}\n")
    assert "packages has no effect" in local.run("profile", "validate", "lab.yml").out
    said = local.run("setup", "lab.yml", "--dry-run", "--set", "extras=gpu").text
    assert "lab.yml:1: answers.packages has no effect" in said and "Your answer extras has no effect" in said


def test_a_setups_own_answers_are_shown_amended_and_made_a_profile(laptop, member):
    def shown(name):
        values = json.loads(laptop.json("profile", "show", name).out)["values"]
        return {each["key"].removeprefix("answers."): (each["value"], each["from"]) for each in values}

    laptop.profile("name: haas\nextends: haas\nanswers: {packages: [a, b>=1]}\n")
    laptop.setup(member, "lab.yml", "--set", "packages+=c, b==2", "--set", "packages-=a", homes=HOMES, caches="")
    assert shown("haas")["packages"] == (["c", "b==2"], "your answer") and shown("haas")["user"][0] == member.name
    laptop.profile("name: haas\nextends: haas\nanswers: {packages: [a, b>=1, later]}\n")
    laptop.repair("--set", "packages+=a", "--unset", "host_key")
    assert shown("haas")["packages"][0] == ["later", "c", "b==2", "a"], "the lab's own additions still arrive"

    laptop.run("profile", "new", "all.yml", "--from", "haas")
    written = yaml.safe_load((laptop.folder / "all.yml").read_text())["answers"]
    assert (written["homes"], written["host_key"]) == (HOMES, member.host.fingerprint) and "later" in written[
        "packages"
    ]
    assert not {"user", "key"} & set(written)
    assert json.loads(laptop.json("profile", "validate", "all.yml").out)["profiles"][0]["asks"] == ["user"]


def test_a_saved_setup_shows_its_answers_on_one_screen(local):
    local.run("setup", "haas", "--yes", "--set", "host=local", "--set", "python=none")
    shown = local.run("profile", "show", "haas").out
    assert 'python: "none"  # your answer' in shown and len(shown.splitlines()) < 24 and "site " not in shown
    assert "downloads.uv" in local.run("profile", "show", "haas", "-v").out


@pytest.mark.parametrize("name", ["pyproject.TOML", "PYPROJECT.TOML"])
def test_a_toml_file_in_capitals_is_not_taken_for_requirements(local, name):
    refused = local.run("setup", "generic", "--set", "host=local", "--set", f"env_file={name}", expect=2)
    assert "such as requirements.txt, environment.yml, pyproject.toml" in refused.text

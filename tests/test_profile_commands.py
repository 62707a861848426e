"""profile new, validate, show and schema."""

import json
from pathlib import Path

import jsonschema
import pytest
import yaml
from support.terminal import Terminal

from bootstrap.profiles import loading, sources

ROOT = Path(__file__).parent.parent
EXAMPLES = sorted((ROOT / "examples").glob("*.yml"))


def test_each_site_has_a_valid_example_that_leaves_five_questions_at_most(laptop):
    assert {loading.load(str(path)).site for path in EXAMPLES} == {
        loading.load(name).site for name in sources.site_names()
    }
    for checked in json.loads(laptop.json("profile", "validate", *EXAMPLES).out)["profiles"]:
        assert 0 < len(checked["asks"]) <= 5, checked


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
    terminal.answer("Host name:", "node.example.org")
    terminal.answer("Shared folder", "/mnt/vision #home")
    terminal.answer("Unix group:", "no")
    terminal.choose("conda")
    terminal.answer("Python packages:", "numpy>=1.26,<2, jax[cuda12,tpu]")
    terminal.answer("Git repository")
    assert terminal.exit_code() == 0, terminal.text
    assert loading.load(str(laptop.folder / "vision.yml")).profile.answers == {
        "host": "node.example.org",
        "homes": "/mnt/vision #home",
        "group": "no",
        "python": "conda",
        "packages": ["numpy>=1.26,<2", "jax[cuda12,tpu]"],
    }
    assert "exists" in laptop.run("profile", "new", "vision.yml", "--site", "haas", expect=2).err

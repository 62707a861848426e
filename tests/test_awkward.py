"""Awkward text stays text, or is refused by name; and each limit holds under a memory cap."""

import csv
import io
import json
import resource
import shlex
import zipfile
from xml.etree import ElementTree

import pytest
from support import packages
from support.admin import document
from support.host import HOMES

from bootstrap.engine import rehearsal
from bootstrap.errors import Refusal
from bootstrap.formats import roster
from bootstrap.profiles import loading, sources, values

AWKWARD = """-a b'c"d $(touch pwned) `touch pwned` {{ 7*7 }} 100%h é<i>&\\"""
# Whatever else lets such text through must be added to the tests below.
_FREE_TEXT = {
    "git_name",
    "conventions",
    "done",
    "skip",
    "key",
    "kubeconfig",
    "homes",
    "envs",
    "software",
    "containers",
    "datasets",
    "models",
    "vscode_server",
    "caches",
    "repo",
    "share",
    "pvc_path",
    "starter",
    "launcher",
    "registry_user",
    "robot",
}


def test_every_answer_refuses_awkward_text_or_is_known_to_carry_it():
    carriers = set()
    for site in sources.site_names():
        pinned = loading.load(site)
        for key, question in pinned.profile.questions.items():
            for text in (AWKWARD, f"/{AWKWARD}"):
                try:
                    given = {key: values.normalise(question, text, "/")}
                    carriers.add(key)
                    rehearsal.rehearse(pinned, given)
                except (ValueError, Refusal):
                    continue
    assert carriers <= _FREE_TEXT


@pytest.mark.parametrize("name", ["a b é", """it's "$(touch pwned)" {{ 7 }} 100%h"""])
def test_a_first_day_under_awkward_homes(make_laptop, cluster, name):
    laptop = make_laptop(name)
    member, homes = cluster.add_user(home=f"/home/{name}"), f"/mnt/lab/{name}"
    cluster.sh(f"install -d -m 770 -g lab {shlex.quote(homes)}")
    laptop.install_editor()
    answers = {
        "homes": homes,
        "group": "lab",
        "python": "venv",
        "scheduler": "slurm",
        "vscode": "yes",
        "key": f"~/{name}/key",
    }
    answers |= {
        "git_name": AWKWARD,
        "git_email": "a@example.org",
        "repo": packages.make_repository(member),
        "caches": f".cache,{name}",
    }
    laptop.setup(member, "generic", **answers, vscode_server=f"~/{name} server")
    said = laptop.ssh("generic", "module load work; git config user.name; python -c 'import sys; print(sys.prefix)'")
    assert said.out.splitlines()[0] == AWKWARD and said.out.splitlines()[1].startswith(homes), said
    assert "ran on" in laptop.run("job", "generic", "--test").out
    laptop.run("code", "generic")
    laptop.run("code", "generic", "--stop")
    laptop.run("doctor")
    member.sh(f"chmod 777 {shlex.quote(homes)}/{member.name}")
    assert (
        homes in ElementTree.fromstring(laptop.run("check", "--format", "junit", expect=1).out).find(".//failure").text
    )
    laptop.run("remove", "generic", "--yes")
    assert not list(laptop.folder.rglob("pwned")) and not cluster.sh("find /home /mnt -name pwned")


def test_through_the_roster_and_an_admins_answers(admin, make_bare_host):
    def table(column):
        text = io.StringIO()
        row = {"user": "ada", "key": f"{admin.key} {AWKWARD}", "name": AWKWARD} | {column: AWKWARD}
        csv.writer(text).writerows([row, row.values()])
        return text.getvalue()

    for column in set(roster.Member.__struct_fields__) - {"name"}:
        with pytest.raises(roster.Mistakes, match=rf"row 2, column . \({column}\)"):
            roster.parse(table(column).encode(), is_yaml=False)
    node, root = make_bare_host(), f"/mnt/{AWKWARD}"
    node.sh(f"mkdir {shlex.quote(root)}")
    admin.laptop.profile(table("name"), "members.csv")
    run = admin.provision(node, flags=["--set", f"homes={root}/home", "--set", f"conventions={AWKWARD}"])
    assert node.infra.user("ada").gecos == AWKWARD and AWKWARD in node.sh("cat /etc/motd.d/*")
    assert node.sh("bash -lc 'module load vision; echo \"$DATASETS\"'", "ada") == f"{root}/datasets\n"
    assert f"homes={root}/home" in shlex.split(document(run)["invitations"][0]["command"])
    assert not node.sh("find /home /mnt /root -name pwned") and not node.infra.file(HOMES).exists


def _workbook_bomb():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("xl/sharedStrings.xml", "w") as part:
        for _ in range(600):
            part.write(b" " * 2**20)
    return data.getvalue()


_LAUGHS = "x-0: &a0 [a, a, a, a, a, a, a, a]\n" + "".join(
    f"x-{n}: &a{n} [{f'*a{n - 1}, ' * 8}]\n" for n in range(1, 12)
)
_PROFILE, _ROSTER = ("profile", "validate", "./input.yml"), ("roster", "input.csv")
LIMITS = {
    "size": (_PROFILE, lambda: "#" * 5_000_001, "5 MB"),
    "answers": (("setup", "generic", "--answers", "input.yml"), lambda: "#" * 5_000_001, "5 MB"),
    "endless": (("roster", "/dev/zero"), str, "5 MB"),
    "nesting": (_PROFILE, lambda: "x-a: " + "[" * 2_000_000, "50"),
    "anchors": (_PROFILE, lambda: _LAUGHS, "100,000"),
    "nodes": (_PROFILE, lambda: f"x-a: [{'a,' * 2_000_000}]", "100,000"),
    "loop": (_PROFILE, lambda: "extends: ./input.yml", "loop"),
    "members": (_ROSTER, lambda: "user\n" + "".join(f"u{n}\n" for n in range(500_000)), "20,000"),
    "workbook": (_ROSTER, _workbook_bomb, "MB"),
    "hosts": (
        ("provision", "generic", "-i", "input.ini"),
        lambda: "[all]\nnode[1:5001] ansible_host=127.0.0.1 ansible_port=1\n",
        "5,000",
    ),
}


@pytest.mark.parametrize("limit", LIMITS)
def test_a_limit_is_refused_within_300_megabytes(laptop, limit):
    arguments, content, cause = LIMITS[limit]
    data = content()
    (laptop.folder / next((each for each in arguments if "input" in each), "unused")).write_bytes(
        data if isinstance(data, bytes) else data.encode()
    )
    run = laptop.run(
        *arguments,
        expect=2,
        timeout=60,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (300 * 2**20,) * 2),
    )
    assert cause in run.text and json.dumps(laptop.snapshot(state=True)) == "{}"

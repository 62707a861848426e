"""`secret`, and a profile's `secrets`. test_first_week.py looks for a planted token on each kind of site."""

import json

from support import secrets
from support.terminal import Terminal

FILE = ".local/state/labstrap/secrets"
HOOK = ".ipython/profile_default/startup/00-labstrap-secrets.py"


def test_setup_asks_for_a_token_and_check_watches_it(laptop, member):
    laptop.profile("name: lab\nextends: generic\nsecrets: [HF_TOKEN]\n")
    run = laptop.setup(member, "lab.yml", expect=4)
    assert "labstrap secret set lab HF_TOKEN" in json.dumps(run.results["secrets.HF_TOKEN"])

    with secrets.sightings(laptop, "hf_planted") as seen:
        terminal = Terminal(laptop, "setup", "lab", "--yes", "-v")
        terminal.answer("empty to leave it", "hf_planted 'x")
        assert terminal.exit_code() == 0 and "hf_planted" not in terminal.text
    assert not seen["found"] and "hf_planted" not in str(laptop.snapshot(state=True))
    in_kernel = f"import os, runpy; runpy.run_path(os.path.abspath('{HOOK}')); print(os.environ['HF_TOKEN'])"
    assert member.sh(f'python3 -c "{in_kernel}"') == "hf_planted 'x\n"

    member.sh(f"chmod 644 {FILE}")
    assert laptop.check(expect=1).having("drift") == {"secrets.HF_TOKEN"}
    assert "Other people can read" in laptop.run("secret", "list", "lab", expect=1).err
    laptop.repair(name="lab")
    assert member.file(FILE).mode == 0o600
    assert FILE in laptop.run("remove", "lab", "--yes").out and member.file(FILE).exists


def test_set_list_and_remove(laptop, member):
    laptop.setup(member)

    def put(*arguments, typed, expect=0):
        return laptop.run("secret", "set", "haas", *arguments, stdin=None, input=typed, expect=expect)

    put("A", typed="first")
    put("B", typed="$(other)\n")
    put("A", typed="second")
    for arguments, typed in ((["A"], ""), (["A"], "two\nlines"), (["A=hf_mistyped"], "x"), (["A", "hf_mistyped"], "x")):
        assert "hf_mistyped" not in put(*arguments, typed=typed, expect=2).text
    assert json.loads(laptop.json("secret", "list", "haas").out)["secrets"] == ["A", "B"]
    assert laptop.run("run", "haas", "--project=none", "--", "printenv", "A", "B").out == "second\n$(other)\n"
    assert "has no secret C" in laptop.run("secret", "remove", "haas", "C", expect=2).err
    for key in "AB":
        laptop.run("secret", "remove", "haas", key)
    assert not member.file(FILE).exists and not member.file(HOOK).exists

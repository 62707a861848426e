"""Folders, files, links and blocks in one account, by labstrap and by its peers."""

import json
import re
import sys

from bench import LABSTRAP, PEERS, measure, median, playbook, stage, times

RUNS = 9
_PYINFRA = """from io import StringIO
from pyinfra.operations import files
for n in range(10):
    files.directory(path=f"{0}/d{{n}}", mode="750")
    files.put(src=StringIO(f"file {{n}}\\n"), dest=f"{0}/f{{n}}", mode="640")
for n in range(5):
    files.link(path=f"{0}/l{{n}}", target=f"{0}/d{{n}}")
    files.block(path=f"{0}/b{{n}}", content=f"block {{n}}")
"""


class Work:
    """For each unit of `size`: 10 folders, 10 files, 5 links and 5 blocks."""

    def __init__(self, laptop, host, size=1):
        self.laptop, self.member, self.size = laptop, host.add_member(), size
        self.root = root = f"{self.member.home}/work"
        resources = [{"directory": f"{root}/d{n}", "mode": "750"} for n in range(10 * size)]
        resources += [{"file": f"{root}/f{n}", "content": f"file {n}\n", "mode": "640"} for n in range(10 * size)]
        resources += [{"link": f"{root}/l{n}", "to": f"{root}/d{n}"} for n in range(5 * size)]
        resources += [{"block": f"{root}/b{n}", "content": f"block {n}"} for n in range(5 * size)]
        self.resources = resources
        laptop.profile(json.dumps({"name": "lab", "extends": "generic", "resources": resources}))
        self.clear()
        laptop.setup(self.member, "lab.yml", second_factor="no")

    def clear(self):
        self.member.sh(
            f"rm -rf work; mkdir work; for n in $(seq 0 {5 * self.size - 1}); do echo theirs >work/b$n; done"
        )

    def verify(self):
        self.member.sh(f"""cd work
            for n in $(seq 0 {10 * self.size - 1}); do
              test "$(stat -c %a%F d$n) $(stat -c %a f$n) $(cat f$n)" = "750directory 640 file $n"; done
            for n in $(seq 0 {5 * self.size - 1}); do
              test "$(readlink l$n)" = "$PWD/d$n"; grep -qx theirs b$n; grep -qx "block $n" b$n; done""")

    def applying(self, argv, env=None):
        self.clear()
        seconds = measure(self.laptop, argv, env=env)[0]
        self.verify()
        return seconds

    def tasks(self):
        def task(each):
            if "directory" in each:
                return {"file": {"path": each["directory"], "state": "directory", "mode": "0750"}}
            if "file" in each:
                return {"copy": {"dest": each["file"], "content": each["content"], "mode": "0640"}}
            if "link" in each:
                return {"file": {"path": each["link"], "src": each["to"], "state": "link"}}
            return {"blockinfile": {"path": each["block"], "block": each["content"]}}

        return list(map(task, self.resources))


def beside_the_peers():
    with stage() as (laptop, (host,)):
        work = Work(laptop, host)
        laptop.profile(_PYINFRA.format(work.root), "deploy.py")
        login = ["--user", work.member.name, "--port", str(host.port), "--key", laptop.home / ".ssh/id_ed25519"]
        pyinfra = [PEERS / "bin/pyinfra", "127.0.0.1", "deploy.py", *login]
        (plain, plain_env), (_, mitogen_env) = (
            playbook(laptop, laptop.sockets(), work.tasks(), each) for each in (False, True)
        )
        # Each with its apply, its check, and what its check prints when one thing differs.
        tools = {
            "Ansible": (plain, [*plain, "--check"], plain_env, r"changed=1 "),
            "pyinfra": ([*pyinfra, "-y"], [*pyinfra, "--dry"], None, r"d3\S*, mode=750\)\s+1 "),
            "Mitogen": (plain, [*plain, "--check"], mitogen_env, r"changed=1 "),
            "labstrap": ([LABSTRAP, "setup", "lab", "--yes"], [LABSTRAP, "check"], None, r"1 drift"),
        }
        applies, checks = {}, {}
        for name, (apply, check, env, notices) in tools.items():
            runs = RUNS if name == "labstrap" else 3
            applies[name] = median(runs, lambda apply=apply, env=env: work.applying(apply, env))
            checks[name] = median(runs, lambda check=check, env=env: measure(laptop, check, env=env)[0])
            assert not re.search(notices, measure(laptop, check, env=env)[1]), name
            work.member.sh("chmod 700 work/d3")
            assert re.search(notices, said := measure(laptop, check, None, env)[1]), said
            work.member.sh("chmod 750 work/d3")
        idle = median(RUNS, lambda: measure(laptop, tools["labstrap"][0])[0])
        floor = median(RUNS, lambda: measure(laptop, ["ssh", "-F", laptop.home / ".ssh/config", "lab", "true"])[0])
    best_check, best_apply = (
        min(seconds for name, seconds in each.items() if name != "labstrap") for each in (checks, applies)
    )
    yield "", *tools, "Against the fastest peer"
    yield "Check", *checks.values(), times(best_check / checks["labstrap"])
    yield "Apply from nothing, verified", *applies.values(), times(best_apply / applies["labstrap"])
    yield "Setup with nothing to do", "", "", "", idle, times(best_check / idle)
    yield "ssh true", "", "", "", floor, ""


def startup():
    with stage() as (laptop, _):
        bare, helped = (
            median(21, lambda argv=argv: measure(laptop, argv)[0])
            for argv in ([sys.executable, "-c", ""], [LABSTRAP, "--help"])
        )
    yield "--help, and a bare interpreter", helped, bare, times(helped / bare)

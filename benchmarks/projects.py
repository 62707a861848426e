"""A project's environment and its files, by labstrap and by hand."""

import statistics
import subprocess
import sys

from bench import LABSTRAP, measure, median, stage, times
from support import packages, tools

SCIENCE = {
    "numpy": "numpy",
    "pandas": "pandas",
    "scipy": "scipy",
    "matplotlib": "matplotlib",
    "scikit-learn": "sklearn",
}
RUNS, FILES, PACKAGES = 3, 2000, 100


def _ssh(laptop, *words):
    return ["ssh", "-F", laptop.home / ".ssh/config", "haas", *words]


def _offer(host, address):
    host.sh(f"rm -rf /etc/xdg/pip; printf '[global]\\nindex-url = {address}/simple\\n' >/etc/pip.conf")


def first_import():
    """From an empty account. labstrap's time includes its key, its login and all else that a first setup does."""
    wheels = tools.FOLDER / "science"
    if not (wheels / "simple").exists():
        options = ["--quiet", "--only-binary", ":all:", "--python-version", "3.11", "--dest", wheels]
        subprocess.run([sys.executable, "-m", "pip", "download", *options, *SCIENCE], check=True, capture_output=True)
        (wheels / tools.uv_wheel().name).symlink_to(tools.uv_wheel())
    packages.as_index(wheels)
    names, importing = " ".join(SCIENCE), f"python -c 'import {', '.join(SCIENCE.values())}'"
    seconds = {"venv and pip": [], "bare uv": [], "labstrap": []}
    with tools.serving(wheels) as address:
        by_hand = {
            "venv and pip": f"python3 -m venv a && a/bin/pip install -q {names} && a/bin/{importing}",
            "bare uv": f"{tools.uv()} venv -q b && {tools.uv()} pip install -q -p b -i {address}/simple {names} "
            f"&& b/bin/{importing}",
        }
        for _ in range(RUNS):
            with stage() as (laptop, (host,)):
                _offer(host, address)
                flags = laptop.answer_flags(host.add_member(), python="venv", packages=",".join(SCIENCE))
                steps = ([LABSTRAP, "setup", "haas", "--yes", *flags], _ssh(laptop, f"module load work && {importing}"))
                seconds["labstrap"].append(sum(measure(laptop, argv)[0] for argv in steps))
                for name, command in by_hand.items():
                    seconds[name].append(measure(laptop, _ssh(laptop, command))[0])
    pip, uv, ours = map(statistics.median, seconds.values())
    yield "", *seconds, "Against pip", "Against uv"
    yield "To the first import", pip, uv, ours, times(pip / ours), times(uv / ours)


def syncing():
    with stage() as (laptop, (host,)):
        member = host.add_member()
        packages.offer_packages(member)
        laptop.setup(member, python="venv")
        files = {f"part{n % 50}/file{n}.py": f"number = {n}\n" * 200 for n in range(FILES)}
        folder = laptop.project("thesis", files | {"requirements.txt": "labtools\n"})
        laptop.execute(["sh", "-c", "git init -q; git add ."], cwd=folder)
        commands = {
            "rsync": ["rsync", "-a", "--exclude=.git", "-e", f"ssh -F {laptop.home}/.ssh/config", folder, "haas:bare"],
            "labstrap": [LABSTRAP, "sync", "haas", folder],
        }
        for argv in commands.values():
            measure(laptop, argv)

        def timed(argv, changes):
            if changes:
                with open(folder / "part0/file0.py", "a") as file:
                    file.write("more = 1\n")
            seconds, said, _ = measure(laptop, argv)
            there = "bare" if argv[0] == "rsync" else "synced"
            assert member.read(f"{there}/thesis/part0/file0.py") == (folder / "part0/file0.py").read_text()
            assert "Ansible" not in said
            return seconds

        yield "", *commands, "Allowed: twice rsync and 0.3 s"
        for title, changes in (("Nothing changed", False), ("One file changed", True)):
            bare, ours = (
                median(9, lambda argv=argv, changes=changes: timed(argv, changes)) for argv in commands.values()
            )
            yield title, bare, ours, 2 * bare + 0.3


def checking():
    with stage() as (laptop, (host,)):
        member, wheels = host.add_member(), laptop.folder / "index"
        for n in range(PACKAGES):
            files = {f"p{n}/part{m % 12}/m{m}.py": "" for m in range(300)}
            packages.add_wheel(wheels, f"p{n}", "1.0", files=files | {f"p{n}/__init__.py": ""})
        (wheels / tools.uv_wheel().name).symlink_to(tools.uv_wheel())
        packages.as_index(wheels)
        laptop.setup(member)
        without = median(21, lambda: measure(laptop, [LABSTRAP, "check"])[0])
        with tools.serving(wheels) as address:
            _offer(host, address)
            repo = packages.make_repository(
                member, **{"requirements.txt": "".join(f"p{n}>=1\n" for n in range(PACKAGES))}
            )
            laptop.repair("--set", "python=venv", "--set", f"repo={repo}")
        holding = median(21, lambda: measure(laptop, [LABSTRAP, "check"])[0])
        member.sh("rm -r .venvs/work/lib/*/site-packages/p57")
        assert "p57 has lost" in measure(laptop, [LABSTRAP, "check"], 1)[1]
    yield "", "No environment", f"One of {PACKAGES} packages", "Added"
    yield "Check", without, holding, holding - without

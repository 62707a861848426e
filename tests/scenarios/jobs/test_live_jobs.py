"""Nothing changes under a job that waits or runs: side folders, and environments beside each other."""

import json

import pytest
from support import packages, tools
from support.needs import wait_for
from support.week import Week


@pytest.fixture
def week(laptop, member):
    laptop.setup(member)
    return Week(laptop, member, "haas")


def on_host(week, script):
    return week.member.sh(f"cd synced/thesis; {script}")


def test_new_code_gets_a_side_folder_whose_results_are_folded_back(week):
    files = {"model.py": "kind = 'module'\n", "out/.gitkeep": "", "large.txt": "x" * 1_100_000, "src/a.py": ""}
    week.laptop.project("thesis", files)
    week.do("sync")
    week.do("push", "data")
    on_host(week, "echo 0 | tee last.pt best.pt >src/table")
    old = week.hold("python3 -c 'import model; print(model.kind)'; wc -c <large.txt; mkdir logs; echo old >logs/a")
    assert "side folder" not in week.do("run", "--", "true").err, "the same code shares the folder"

    week.laptop.project("thesis", {"model.py": None, "model/__init__.py": "kind = 'package'\n"})
    foreseen = week.do("sync", "--dry-run").text
    assert "would go in the side folder" in foreseen and not week.member.file("synced/thesis+2").exists
    work = """python3 -c 'import model; print(model.kind)'; cat data/set.csv src/table; pwd; echo 1 >large.txt
        mkdir logs fresh; echo new | tee logs/b fresh/c out/d tmp; mv tmp last.pt; mv best.pt prev.pt; echo 1 >best.pt
        touch "$HOME/worked"; until [ -e "$HOME/end" ]; do sleep 0.05; done"""
    started = week.do("run", "--detach", "--", "sh", "-ec", work)
    assert (
        f"side folder {week.member.home}/synced/thesis+2, since the older code is still used by job {old}"
        in started.text
    )
    assert "links into the project: data, out" in started.text
    wait_for(lambda: week.member.file("worked").exists, "the new job")
    assert week.do("run", "--", "cat", "fresh/c").out == "new\n", "jobs of one version see each other"
    assert week.do("shell", stdin=None, input="ls -d model* fresh\n").out.split() == ["fresh", "model"]
    again = json.loads(week.do("sync", "--format", "json").out)["sync"]
    assert (again["folder"], again["is_side_folder"], again["sent"]) == (
        f"{week.member.home}/synced/thesis+2",
        True,
        [],
    )
    assert "thesis+2" in week.laptop.check().results["projects.thesis.folder"]["detail"]

    assert week.release(old) == "module\n1100000\n"
    assert on_host(week, "ls -d model*; cat out/d") == "model\nnew\n", "the free folder takes the newest code"
    week.do("pull", ".")
    pulled = {
        path: (week.folder / path).read_text() for path in ("logs/a", "logs.from-thesis+2/b", "fresh/c", "last.pt")
    }
    assert list(pulled.values()) == ["old\n", "new\n", "new\n", "new\n"] and not (week.folder / "model.py").exists()

    week.member.sh("touch end")
    new = started.out.split()[2].rstrip(".")
    said = week.do("logs", new, "-f")
    assert said.out.startswith(f"package\n1,2\n0\n{week.member.home}/synced/thesis+2\n")
    assert "is kept as logs.from-thesis+2" in said.err + week.laptop.run("queue").err
    assert on_host(week, "ls logs logs.from-thesis+2 fresh").split() == [
        "fresh:",
        "c",
        "logs:",
        "a",
        "logs.from-thesis+2:",
        "b",
    ]
    assert on_host(week, "cat last.pt last.pt.before-thesis+2 prev.pt best.pt large.txt") == "new\n0\n0\n1\n1\n"
    assert on_host(week, "find . -type l; cat ../thesis+2/fresh/c") == "new\n", "a path from a log still works"
    assert "side folder" not in week.do("run", "--", "true").err


def test_each_version_has_one_folder_and_a_killed_job_loses_nothing(week):
    first = week.hold("cat settings.py")
    week.edit(settings_py="rate = 2\n")
    week.submit("--", "sh", "-c", "echo 2 >saved; exec sleep 4321")
    wait_for(week.helpers, "it to start")
    week.edit(settings_py="rate = 3\n")
    assert week.do("run", "--", "sh", "-c", "cat saved; basename $PWD").out == "2\nthesis+3\n"
    week.laptop.project("thesis", {"settings.py": "rate = 4\n", "plots/.gitkeep": ""})
    assert week.do("run", "--", "sh", "-ec", "touch plots/a; basename $PWD").out == "thesis+3\n", (
        "a free side folder is used again"
    )
    week.laptop.project("thesis", {"settings.py": "rate = 1\n", "plots/.gitkeep": None})
    assert week.do("run", "--", "sh", "-c", "basename $PWD").out == "thesis\n"

    (killed,) = week.helpers()
    week.member.host.sh(f"kill -9 {killed} $(ps -o ppid= -p {killed})")
    wait_for(lambda: week.do("queue") and week.member.file("synced/thesis/saved").exists, "the folding")

    week.edit(settings_py="rate = 5\n")
    assert "uses that code" in week.do("push", "settings.py", expect=4).out
    assert "side folder" not in week.do("sync", "--in-place").out
    assert week.release(first) == "rate = 5\n"


def test_a_jobs_edit_of_the_code_is_seen_by_its_content(week):
    week.laptop.project("thesis", {"config.yaml": "a: 1\n"})
    job = week.hold(":")
    on_host(week, "cp -p config.yaml ~/was; echo 'a: 2' >config.yaml; touch -r ~/was config.yaml")
    week.release(job)
    for text in ("rate = 2\n", "rate = 3\n"):
        week.edit(settings_py=text)
        assert "edited on the host, and kept so: config.yaml" in week.do("sync").text


def test_a_job_keeps_its_packages_and_the_new_environment_what_was_added_by_hand(laptop, member, index):
    index.offer(member)
    command = {
        "tool.py": "def main():\n    import sys; print(sys.prefix)\n",
        "tool-1.dist-info/entry_points.txt": "[console_scripts]\ntool = tool:main\n",
    }
    index.add("tool", "1", files=command)
    laptop.setup(member, python="venv")
    week = Week(laptop, member, "haas", **packages.own_package("thesis", ["maths==1.0"]))
    week.do("sync")
    assert laptop.ssh("haas", "bash -lc 'module load thesis; pip install -q tool'").code == 0
    says = "python -c 'import maths, thesis; print(maths.version, thesis.own)'"
    away = f'(cd /; PYTHONPATH=. {says}); env -u VIRTUAL_ENV bash -lc "module purge; module load thesis; {says}"'
    old = week.hold(f"{says}; {away}")

    week.laptop.project("thesis", packages.own_package("thesis", ["maths==2.0"]) | {"thesis.py": "own = 'edited'\n"})
    run = week.do(
        "run", "--", "sh", "-ec", f"{says}; {away}; tool; uv run python -c 'import sys; print(sys.prefix)'; ls -A"
    )
    new = f"{member.home}/.venvs/project-thesis+2"
    assert run.out.splitlines()[:5] == ["2.0 edited"] * 3 + [new] * 2 and not {".venv", "uv.lock"} & {*run.out.split()}
    assert f"new environment, since the earlier one is still used by job {old}" in run.text
    assert laptop.ssh("haas", f"module load thesis; {says}").out == "2.0 edited\n"
    laptop.check("--deep")

    assert week.release(old) == "1.0 True\n" * 3
    assert member.sh("readlink .venvs/project-thesis") == "project-thesis+2\n"
    assert week.do("run", "--", "sh", "-c", f"{says}; basename $PWD").out == "2.0 edited\nthesis\n"
    assert not laptop.repair().having("drift")

    own = week.hold(":", "--project", "none")
    waiting = laptop.repair("--set", "packages=plots", expect=4).results["python.env"]
    assert f"used by job {own}" in waiting["detail"] and "python.env" in laptop.repair("--in-place").changed
    week.release(own)


def test_a_job_keeps_its_conda_environment(laptop, member, index):
    index.offer(member)
    member.sh(f"ln -s {tools.prefix('conda', 'conda')} miniforge3")
    laptop.setup(member, python="venv")
    listed = "dependencies: [python=3.11, pip, {{pip: [maths=={0}]}}]\nvariables: {{PIN: '{0}'}}\n"
    week = Week(laptop, member, "haas", **{"environment.yml": listed.format("1.0")})
    says = "python -c 'import maths, plots; print(maths.version)'; echo $PIN ${CONDA_PREFIX##*/}"
    old = week.hold('bash -lc "module purge; module load thesis; $(cat ~/says)"')
    member.write("says", says)
    assert laptop.ssh("haas", "module load thesis; pip install -q plots").code == 0

    week.edit(environment_yml=listed.format("2.0"))
    assert week.do("run", "--", "sh", "-c", says).out == "2.0\n2.0 project-thesis+2\n"
    assert week.release(old) == "1.0\n1.0 project-thesis\n"
    assert ".pkgs" in week.do("clean", "--yes").out.partition("Goes")[2]
    laptop.check("--deep")

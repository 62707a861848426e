"""What is on record of a job, and what git says inside one."""

import pytest
from support import packages
from support.week import Week

QUESTIONS = """git rev-parse HEAD --abbrev-ref HEAD; git describe; git describe --tags --dirty --long
git diff; git diff --cached; git diff-index --quiet HEAD || echo dirty; git log -1 --format=%s; git status --short"""
HISTORY = """commit() { git add -A; git commit -q --allow-empty -m "$1"; }
git init -q -b main; git config remote.origin.url https://ada:planted@example.org/lab/thesis.git
echo planted >old-secret; commit first; git rm -q old-secret; commit second
git switch -qc topic; commit topic; git switch -q main; commit third; git tag -a v1.2 -m v1.2
commit fourth; git merge -q --no-ff topic -m merge; git tag nightly; commit last
"""
BY_VERSION_CONTROL = """[project]
name = "thesis"
dynamic = ["version"]
[build-system]
requires = ["hatchling", "hatch-vcs"]
build-backend = "hatchling.build"
[tool.hatch.version]
source = "vcs"
"""


@pytest.fixture
def git(laptop):
    laptop.write(".gitconfig", "[user]\nname = Ada\nemail = ada@example.org\n")

    def run(folder, script):
        done = laptop.execute(["sh", "-ec", script], cwd=folder)
        assert done.code == 0, done
        return done.out

    return run


def test_git_answers_as_on_the_laptop_and_the_record_has_the_code(laptop, member, git):
    packages.offer_packages(member)
    laptop.setup(member, python="venv")
    week = Week(laptop, member, "haas", **{"requirements.txt": "labtools\n", "out/.gitkeep": ""})
    git(week.folder, f"{HISTORY}echo staged >>train.py; git add train.py; echo 'rate = 2' >settings.py; echo >new.py")
    commit = git(week.folder, "git rev-parse HEAD").strip()
    before = git(week.folder, QUESTIONS)
    assert week.do("run", "--", "sh", "-ec", QUESTIONS).out == before and "v1.2-4-g" in before

    (job,) = week.queue()["jobs"]
    record, store = job["log"].removesuffix("/log"), "git --git-dir synced/.thesis.labstrap/git"
    about = dict(line.split("=", 1) for line in member.sh(f"cat {record}/about {record}/task").splitlines())
    assert (job["commit"], about["branch"], about["node"], about["modules"]) == (commit, "main", "test-node", "thesis")
    assert member.read(f"{record}/changes") == "A\tnew.py\nM\tsettings.py\nM\ttrain.py\n"
    assert "labtools-1.0\n" in member.read(f"{record}/packages") and member.read(f"{record}/command").startswith(
        "sh -ec"
    )
    everything = f"{store} cat-file --batch-all-objects --batch | grep -ac planted; grep -rl planted synced; :"
    assert member.sh(f"set +e; {everything}") == "0\n"

    held = week.hold(QUESTIONS)
    git(week.folder, "echo 'rate = 3' >settings.py; git commit -qam next; git tag -a v2 -m v2; git switch -q --detach")
    run = week.do("run", "--", "sh", "-ec", QUESTIONS)
    assert "side folder" in run.err and run.out == git(week.folder, QUESTIONS)
    assert week.release(held) == before
    assert member.sh(f"cd synced/thesis; {QUESTIONS}") == run.out
    assert member.sh(f"{store} show {about['code']}:settings.py") == "rate = 2\n"

    objects = int(member.sh("find synced/.thesis.labstrap/git/objects -type f | wc -l"))
    member.sh(
        "cd synced/thesis; git -c user.name=A -c user.email=a@example.org commit -q --allow-empty -m 'on the host'"
    )
    git(week.folder, "git commit -q --allow-empty -m more")
    assert "on the host" in week.do("run", "--", "git", "log", "--all", "--format=%s").out
    assert int(member.sh("find synced/.thesis.labstrap/git/objects -type f | wc -l")) <= objects + 3
    week.do("pull", ".")
    assert git(week.folder, "git log --format=%s | wc -l; git config remote.origin.url").split()[0] == "9"


def test_a_project_that_takes_its_version_from_git_is_built(laptop, member, index, git):
    index.add_real("hatchling", "hatch-vcs", "editables")
    index.offer(member)
    laptop.setup(member, python="venv")
    week = Week(laptop, member, "haas", **{"pyproject.toml": BY_VERSION_CONTROL, "thesis/__init__.py": ""})
    git(week.folder, "git init -q; git add -A; git commit -qm first; git tag v1.4.0")
    asking = "import importlib.metadata as m; print(m.version('thesis'))"
    assert week.do("run", "--", "python", "-c", asking).out == "1.4.0\n"


def test_a_host_without_git_runs_jobs_and_a_distrusted_repository_is_refused(laptop, own_host, git):
    member = own_host.add_member()
    own_host.sh("rm /usr/bin/git")
    laptop.setup(member)
    week = Week(laptop, member, "haas", **{"secret.txt": ""})
    git(week.folder, "git init -q; echo secret.txt >>.git/info/exclude; git add -A; git commit -qm first")
    assert week.do("run", "--", "ls", "-A").out.split() == [".gitignore", "settings.py", "train.py"]
    assert week.queue()["jobs"][0]["commit"] == git(week.folder, "git rev-parse HEAD").strip()

    week.do("rerun", "1")
    week.edit(settings_py="rate = 2\n")
    week.do("sync")
    assert "a host without git keeps no earlier code" in week.do("rerun", "1", expect=2).err

    git(week.folder, "chown -R nobody .")
    assert "safe.directory" in week.do("run", "--", "true", expect=2).err
    assert not member.file("synced/thesis/secret.txt").exists

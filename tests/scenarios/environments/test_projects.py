"""Real projects, from an empty laptop to a Slurm job that imports their dependencies, with the real tools."""

import json

import pytest
from support import packages, tools
from support.matrix import Scene

PYPROJECT = """
[project.optional-dependencies]
draw = ["plots"]
[dependency-groups]
dev = ["tokenizers"]
"""
PIXI = """[workspace]
channels = ["conda-forge"]
platforms = ["linux-64", "linux-aarch64"]
[dependencies]
python = "3.11.*"
six = "*"
[activation]
env = { GREETING = "it's $PIXI_PROJECT_NAME" }
"""


def import_in_a_job(laptop, *flags, **settings):
    return json.loads(laptop.run("job", "haas", "--test", "--format", "json", *flags, **settings).out)["job"][
        "imported"
    ]


def python(laptop, code, module="work"):
    return laptop.ssh("haas", f"module load {module} && python -", stdin=None, input=code)


def test_a_uv_project_is_found_and_its_lock_is_obeyed(laptop, cluster, index):
    member = cluster.add_user()
    index.offer(member)
    files = packages.own_package("thesis", ["model", "maths<2"])
    files["pyproject.toml"] += PYPROJECT
    # Its author's index is out of the host's reach.
    lock = index.lock(laptop.project("author", files)).replace(index.address, "http://127.0.0.1:1")
    files["pyproject.toml"] = files["pyproject.toml"].replace("maths<2", "maths")
    repo = packages.make_repository(member, **files, **{"uv.lock": lock, "requirements.txt": "nonesuch\n"})

    run = laptop.setup_with_share(member, python="venv", repo=repo, extras="draw", scheduler="slurm", caches="")

    environment = run.results["python.env"]
    assert "uv.lock (extra draw, group dev)" in environment["detail"] and "requirements.txt is not used" in run.err
    assert python(laptop, "import maths, plots, thesis; print(maths.version)").out == "1.0\n"
    assert set(import_in_a_job(laptop)) == {"model", "maths", "plots", "tokenizers"}
    assert member.sh(f"git -C {member.folder}/project status --short -- . ':(exclude)__pycache__'") == ""
    assert member.file(f"{environment['path']}/../.uv-cache").exists and not member.file(".cache/uv").exists
    assert len(laptop.prompts()) == 1

    member.sh(f"{environment['path']}/bin/pip install -q maths==2.0 mine")
    assert "maths is 2.0, and the lock file says 1.0" in laptop.check(expect=1).results["python.env"]["detail"]
    assert "is not ready" in laptop.run("job", "haas", "--test", expect=1).err
    laptop.repair()
    assert python(laptop, "import maths, mine; print(maths.version)").out == "1.0\n"

    member.sh(f"""sed -i 's/"model",/"model", "later",/' {member.folder}/project/pyproject.toml""")
    assert "uv.lock is older" in laptop.repair(expect=4).results["python.env"]["detail"]
    assert member.read(f"{member.folder}/project/uv.lock") == lock


def test_a_lock_is_installed_from_its_own_addresses_where_the_site_names_no_index(laptop, member, index):
    folder = laptop.project("thesis", packages.own_package("thesis", ["model"]))
    index.lock(folder)
    member.sh(f"mkdir -p .local/bin; ln -s {tools.uv()} .local/bin/uv")
    run = laptop.setup(member, python="conda", env_file=folder / "uv.lock")
    assert python(laptop, "import model, thesis").code == 0
    assert not member.file(f"{run.results['python.env']['path']}/../.tools").exists, "the host's own uv was taken"


def test_a_pyproject_without_a_lock_gets_none(laptop, member, index):
    index.offer(member)
    files = packages.own_package("thesis", ["model"])
    files["pyproject.toml"] += PYPROJECT
    laptop.setup(member, python="venv", repo=packages.make_repository(member, **files), groups="none")
    assert python(laptop, "import model, thesis").code == 0 and python(laptop, "import tokenizers").code == 1
    assert not member.file("project/uv.lock").exists
    assert "Did you mean 'draw'" in laptop.repair("--set", "extras=drew", expect=4).results["python.env"]["detail"]
    laptop.repair("--set", "extras=draw", "--unset", "groups")
    assert python(laptop, "import plots, tokenizers").code == 0


def test_on_the_alliance_a_pyprojects_dependencies_come_from_the_wheelhouse(laptop, cluster):
    member = cluster.add_user()
    packages.add_wheel(cluster.folder / "share/wheelhouse", "housed", "2.5+computecanada")
    files = packages.own_package("thesis", ["housed>=2"]) | {"uv.lock": "version = 1\n", "pixi.toml": PIXI}
    answers = {"cluster": "fir", "python_version": "3.11", "repo": packages.make_repository(member, **files)}

    run = laptop.setup(member, "alliance", python="venv", **answers)

    assert "uv.lock is not used. The Alliance asks for pip" in run.text and "pixi.toml is not used" in run.text
    environment = run.results["python.env"]["path"]
    assert (
        member.sh(f"{environment}/bin/python -c 'import thesis, housed; print(housed.version)'")
        == "2.5+computecanada\n"
    )
    assert not member.file(f"{environment}/../.uv-cache").exists
    refused = laptop.repair("--set", "env_file=pixi.toml", name="alliance-fir", expect=4)
    assert "asks you not to use conda" in refused.results["python.env"]["detail"]


@pytest.mark.matrix
def test_a_pixi_project(laptop, cluster, mirror):
    member = cluster.add_user()
    repo = packages.make_repository(member, **{"pixi.toml": PIXI})

    run = laptop.setup_with_share(
        member, python="venv", repo=repo, scheduler="slurm", download_mirror=mirror, caches=""
    )

    environment, clone = run.results["python.env"]["path"], f"{member.folder}/project"
    assert run.changed >= {"python.pixi", "python.env"}
    assert python(laptop, "import os, six; print(os.environ['GREETING'])").out == "it's project\n"
    assert import_in_a_job(laptop) == ["six"]
    assert member.sh(f"git -C {clone} status --short") == ""

    member.sh(f"cp {environment}/.labstrap-pixi.lock {clone}/pixi.lock")
    lock = member.read(f"{clone}/pixi.lock")
    assert "pixi.lock" in laptop.repair().results["python.env"]["detail"]
    by_hand = laptop.ssh("haas", f"module load work; cd {clone}; pixi run --frozen python -c 'import six; print(six)'")
    assert "site-packages/six.py" in by_hand.out
    Scene("pixi", laptop, cluster, member.name, ENV=environment).play(1)

    member.sh(f"""sed -i 's/^six.*/idna = "*"/' {clone}/pixi.toml""")
    assert "not up-to-date" in laptop.repair(expect=1).results["python.env"]["detail"]
    assert member.read(f"{clone}/pixi.lock") == lock and python(laptop, "import six").code == 0


def test_a_conda_project(laptop, cluster, index):
    member = cluster.add_user()
    index.offer(member, "user = true\n")
    index.add("zstd", "9.0")
    for name in ("first", "second"):
        packages.make_channel(index.folder / name, f"{name}tool")
    member.sh(f"ln -s {tools.prefix('conda', 'conda')} miniforge3")
    member.write(".local/lib/python3.11/site-packages/six.py", "__version__ = 'old'\n")
    listed = {
        "name": "theirs",
        "channels": [f"{index.address}/first".replace("//", "//ada:planted@"), "defaults"],
        "dependencies": [
            *("python=3.11", "six", "zstd=1.5", "firsttool", f"{index.address}/second::secondtool"),
            {"pip": ["zstd==9.0", "-r more.txt"]},
        ],
        "variables": {"GREETING": 'a "b" $c'},
    }
    files = {"environment.yaml": json.dumps(listed), "more.txt": "model\n"}

    run = laptop.setup_with_share(
        member, python="venv", repo=packages.make_repository(member, **files), scheduler="slurm", caches=""
    )

    preview = run.text.partition("could not be seen before")[2].partition("... Your Python environment")[0]
    assert "conda-forge stands in for Anaconda's defaults" in preview and "its name" in preview
    environment = run.results["python.env"]["path"]
    assert "planted" not in run.text + member.sh(f"cat {environment}/conda-meta/history {environment}/../.logs/*")
    code = "import os, six, firsttool, secondtool; print(os.environ['GREETING'], six.__version__ != 'old')"
    assert python(laptop, code).out == 'a "b" $c True\n'
    assert "old" not in member.sh(f"{environment}/bin/python -c 'import six; print(six.__version__)'")
    again = "conda activate base && unset GREETING && conda activate work && echo $CONDA_PREFIX $GREETING"
    assert laptop.ssh("haas", f"module load work && {again}").out == f'{environment} a "b" $c\n'
    assert set(import_in_a_job(laptop)) == {"six", "firsttool", "secondtool", "zstd", "model"}
    laptop.check("--deep")

    site = f"{environment}/lib/python3.11/site-packages"
    member.sh(f"rm {site}/labstrap-no-user-site.pth")
    assert "~/.local" in laptop.check(expect=1).results["python.env"]["detail"]
    member.sh(f"echo '# edited' >>{site}/six.py; rm {site}/firsttool.py")
    assert "firsttool has lost firsttool.py" in laptop.check(expect=1).results["python.env"]["detail"]
    assert "six has a changed six.py" in laptop.check("--deep", expect=1).results["python.env"]["detail"]
    laptop.repair()
    laptop.check("--deep")
    assert "edited" not in member.read(f"{site}/six.py")

    # conda's part succeeds, and then pip's fails.
    listed["dependencies"] += ["idna", {"pip": ["nonesuch"]}]
    member.write(f"{member.folder}/project/environment.yaml", json.dumps(listed))
    assert "nonesuch" in laptop.repair(expect=1).results["python.env"]["detail"]
    assert python(laptop, "import model, six").code == 0 and python(laptop, "import idna").code == 1


def test_a_venv_that_holds_something_is_kept_when_the_project_turns_to_conda(laptop, member, index):
    index.offer(member)
    member.sh(f"ln -s {tools.prefix('conda', 'conda')} miniforge3")
    laptop.setup(member, python="venv", repo=packages.make_repository(member), packages="mine")
    member.write("project/environment.yml", "dependencies: [six]\n")
    waiting = laptop.repair(expect=4).results["python.env"]
    assert "needs a conda environment" in waiting["detail"] and "env_name=NAME" in waiting["next"]
    assert python(laptop, "import mine").code == 0
    laptop.repair("--set", "env_file=none")

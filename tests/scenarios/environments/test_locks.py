"""Locks of Python packages, written by their real tools. What a job gets is compared with what those tools install."""

import json
import re

import pytest
from support import lockers, packages
from support.lockers import Author

POETRY = """[tool.poetry]
package-mode = false
[tool.poetry.dependencies]
python = "^3.9"
model = "*"
plots = { version = "*", optional = true }
[tool.poetry.extras]
draw = ["plots"]
[tool.poetry.group.test.dependencies]
tokenizers = "*"
[tool.poetry.group.rare]
optional = true
[tool.poetry.group.rare.dependencies]
mine = "*"
[[tool.poetry.source]]
name = "lab"
url = "URL"
"""
PDM = """[dependency-groups]
test = ["tokenizers"]
[[tool.pdm.source]]
name = "pypi"
url = "URL"
"""
PIPFILE = """[[source]]
name = "pypi"
url = "URL"
verify_ssl = false
[packages]
model = "*"
[dev-packages]
tokenizers = "*"
"""
SCRIPT = """# /// script
# dependencies = {}
# ///
import maths
print("maths", maths.version)
"""


@pytest.fixture
def ready(laptop, cluster, index):
    """A member of a cluster whose site names an index, with a setup."""
    member = cluster.add_user()
    index.offer(member)
    laptop.setup_with_share(member, python="venv", scheduler="slurm", caches="")
    return member


def in_a_job(laptop, folder):
    return json.loads(laptop.run("run", "haas", "--", "python", "-c", lockers.VERSIONS, cwd=folder).out)


def environment(run, name):
    return run.results[f"projects.{name}.env"]


def test_the_locks_of_poetry_pdm_and_pipenv(laptop, ready, index):
    index.add_real(*lockers.PACKAGES)
    for_pdm = packages.own_package("with_pdm", ["model"])
    for_pdm["pyproject.toml"] += PDM
    # By tool: its files, the words that install, and what it says of a lock that is out of date.
    cases = {
        "poetry": ({"pyproject.toml": POETRY}, ["install"], "changed significantly since poetry.lock"),
        "pdm": (for_pdm, ["install", "--check"], "satisfy the project requirements"),
        "pipenv": ({"Pipfile": PIPFILE}, ["install", "--deploy"], "out.of.date"),
    }
    authors = {}
    for tool, (files, installing, _) in cases.items():
        texts = {name: text.replace("URL", index.url) for name, text in files.items()}
        authors[tool] = Author(laptop, laptop.project(tool, texts))
        authors[tool].run(tool, "lock")
        authors[tool].run(tool, *installing)
    index.add("maths", "3.0")

    for tool, (files, installing, complaint) in cases.items():
        author, manifest = authors[tool], authors[tool].folder / next(iter(files))
        assert in_a_job(laptop, author.folder) == author.versions() and author.versions()["maths"] == "2.0"
        on_host = ready.sh(f"ls -A {ready.folder}/synced/{tool}").split()
        assert set(on_host) <= {"__pycache__", *(each.name for each in author.folder.iterdir())}

        written = manifest.read_text()
        manifest.write_text(written.replace('model = "*"', 'model = ">=1"').replace('["model"]', '["model", "mine"]'))
        assert re.search(complaint, author.run(tool, *installing, fails=True))
        refused = environment(laptop.sync(author.folder, expect=1), tool)
        assert re.search(complaint, refused["detail"]) and "as it was before" in refused["next"]
        assert laptop.ssh("haas", f"module load {tool}; python -c 'import model'").code == 0
        manifest.write_text(written)
        laptop.sync(author.folder)

    pdm, cause = authors["pdm"], "None of the lock targets matches"
    written = (pdm.folder / "pdm.lock").read_text()
    pdm.run("pdm", "lock", "--platform", "windows")
    assert cause in pdm.run("pdm", "sync", fails=True)
    refused = environment(laptop.sync(pdm.folder, expect=1), "pdm")
    assert cause in refused["detail"] and "as it was before" in refused["next"]
    (pdm.folder / "pdm.lock").write_text(written)
    laptop.sync(pdm.folder)

    poetry = authors["poetry"]
    poetry.run("poetry", "install", "--extras", "draw", "--with", "rare")
    path = environment(laptop.sync(poetry.folder, "--set", "extras=draw", "--set", "groups=test,rare"), "poetry")[
        "path"
    ]
    assert json.loads(ready.sh(f"{path}/bin/python -c '{lockers.VERSIONS}'")) == poetry.versions()
    tested = laptop.run("job", "haas", "--test", "--format", "json", cwd=poetry.folder)
    assert set(json.loads(tested.out)["job"]["imported"]) == {"model", "plots", "tokenizers", "mine"}
    ready.sh(f"{path}/bin/pip install -q maths==3.0; echo >>{ready.folder}/synced/pdm/pdm.lock")
    checked = laptop.check(expect=1)
    assert "maths is 3.0, and the lock file says 2.0" in environment(checked, "poetry")["detail"]
    assert environment(checked, "pdm")["detail"] == "pdm.lock has changed"

    unlocked = laptop.project("unlocked", {"Pipfile": PIPFILE.replace("URL", index.url)})
    assert in_a_job(laptop, unlocked) == {"model": "1.0", "maths": "3.0"}
    assert not ready.file(f"{ready.folder}/synced/unlocked/Pipfile.lock").exists


def test_pylock_scripts_and_lists_that_are_not_installed_as_written(laptop, ready, index):
    folder = laptop.project("thesis", packages.own_package("thesis", ["model"]) | {"Dockerfile": "FROM scratch\n"})
    author, lock = Author(laptop, folder), folder / "pylock.toml"
    author.run("uv", "pip", "compile", "pyproject.toml", "--output-file", lock.name, UV_INDEX_URL=index.url)
    author.run("uv", "pip", "install", "--requirement", lock.name)
    scripts = {"a.py": SCRIPT.format('["maths<2"]'), "more/b.py": SCRIPT.format('["maths"]')}
    by_script = Author(laptop, laptop.project("scripts", scripts))
    by_script.run("uv", "lock", "--script", "more/b.py", UV_INDEX_URL=index.url)
    index.add("maths", "3.0")
    # Its author's index is out of the host's reach.
    written = lock.read_text().replace(index.address, "http://127.0.0.1:1")
    lock.write_text(written)

    assert "does not install from Dockerfile" in environment(laptop.sync(folder), "thesis")["detail"]
    assert in_a_job(laptop, folder) == author.versions() | {"thesis": "1"}
    lock.write_text(written.replace("py3-none-any", "py3-none-win_amd64"))
    cause = "doesn't have a source distribution or wheel for the current platform"
    assert cause in author.run("uv", "pip", "install", "--requirement", lock.name, fails=True)
    assert cause in environment(laptop.sync(folder, expect=1), "thesis")["detail"]
    laptop.project("thesis", packages.own_package("thesis", ["model", "plots"]) | {lock.name: written})
    stale = environment(laptop.sync(folder, expect=4), "thesis")
    assert "pylock.toml is older than pyproject.toml" in stale["detail"] and "labstrap sync haas" in stale["next"]
    bare = laptop.project("bare", {lock.name: written})
    assert laptop.sync(bare).results["projects.bare.imports"]["detail"] == "setup imported model"

    for script, version in (("a.py", "1.0"), ("more/b.py", "2.0")):
        ours = laptop.run("run", "haas", "--", "python", script, cwd=by_script.folder).out
        assert ours == f"maths {version}\n" and ours in by_script.run("uv", "run", script, UV_INDEX_URL=index.url)

    built = "file:///home/conda/feedstock_root/build_artifacts/maths_1695468599471/work"
    frozen = laptop.project("frozen", {"requirements.txt": f"model==1.0\nmaths @ {built}\npywin32==306\n"})
    assert "pip list --format=freeze" in environment(laptop.sync(frozen, expect=4), "frozen")["detail"]
    wheel = f"{built}/dist/maths-1.0-py3-none-any.whl"
    laptop.project("frozen", {"requirements.txt": f"model==1.0\nmaths @ {wheel}\npywin32==306\n"})
    assert "by name and version" in environment(laptop.sync(frozen), "frozen")["detail"]
    assert in_a_job(laptop, frozen) == {"model": "1.0", "maths": "1.0"}


def test_a_project_whose_package_files_are_all_unused_is_not_ready(laptop, member):
    laptop.setup(member)
    julia = laptop.project("julia", {"Project.toml": "[deps]\n", "Manifest.toml": "", "main.jl": ""})
    said = laptop.run("sync", "haas", julia, expect=4).text
    assert "Manifest.toml, Project.toml" in said and "Pkg.instantiate" in said and "is ready" not in said
    assert laptop.check(expect=4).having("waiting") == {"projects.julia.package_files"}
    assert laptop.run("run", "haas", "--", "echo", "on", cwd=julia).out == "on\n", "a job may be what installs them"
    laptop.sync(julia, "--set", "env_file=none")

    nested = laptop.project("nested", {"a/b/renv.lock": "{}", "packages.yml": "dependencies: [six]\n"})
    waiting = laptop.sync(nested, expect=4).results["projects.nested.package_files"]
    assert "a/b/renv.lock, packages.yml" in waiting["detail"] and "env_file=a/b/renv.lock" in waiting["next"]
    assert "a/b/renv.lock" in laptop.run("sync", "haas", nested, "--dry-run").text

    laptop.repair("--set", "python=venv", expect=4)
    no_conda = laptop.sync(nested, "--set", "env_file=packages.yml", expect=1).results["python.conda"]
    assert "then run: labstrap sync haas" in no_conda["next"]

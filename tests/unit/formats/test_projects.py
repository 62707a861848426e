"""How a project's files are found and planned. No host is needed."""

import re
import subprocess

import pytest
from msgspec import structs

from bootstrap.discover.laptop_facts import read_project
from bootstrap.facts import Choices
from bootstrap.formats import diffs, projects, requirements
from bootstrap.formats.projects import names
from bootstrap.resources.python.project_source import fetched, fetching

PYPROJECT = '[project]\nname = "thesis"\ndependencies = ["numpy>=2"]\n'
PIXI = '[workspace]\nchannels = ["conda-forge"]\n[dependencies]\nnumpy = "*"\n'
CONDA = "dependencies: [numpy]\n"


def read(files, **choices):
    return projects.read(files, Choices(**choices))


@pytest.mark.parametrize(
    ("files", "choices", "wanted"),
    [
        ({"uv.lock": "1", "pyproject.toml": PYPROJECT, "environment.yml": CONDA}, {}, "uv.lock"),
        ({"uv.lock": "1", "pyproject.toml": PYPROJECT}, {"file": "pyproject.toml"}, "uv.lock"),
        ({"uv.lock": "1", "pyproject.toml": PYPROJECT}, {"no_uv": "No."}, "pyproject.toml"),
        ({"pixi.toml": PIXI, "pixi.lock": "1", "pyproject.toml": PYPROJECT}, {}, "pixi.lock"),
        ({"pyproject.toml": PYPROJECT + "[tool.pixi.workspace]\nchannels = []\n", "pixi.lock": "1"}, {}, "pixi.lock"),
        ({"conda.yaml": CONDA, "requirements.txt": "a"}, {}, "conda.yaml"),
        ({"conda.yaml": CONDA, "requirements.txt": "a"}, {"no_conda": "No."}, "requirements.txt"),
        ({"pyproject.toml": "[tool.ruff]\n", "requirements.txt": "a"}, {}, "requirements.txt"),
        ({"pyproject.toml": '[project]\nname = "a"\n', "requirements.txt": "a"}, {}, "requirements.txt"),
        ({"pyproject.toml": '[tool.poetry.dependencies]\nsix = "*"\n'}, {}, "pyproject.toml"),
        ({"ci/env.yml": CONDA, "requirements.txt": "a"}, {"file": "ci/env.yml"}, "ci/env.yml"),
        ({"env.yaml": "seed: 1\n", "requirements.txt": "a"}, {}, "requirements.txt"),
        ({"pyproject.toml": "[build-system]\n", "setup.cfg": "install_requires = a"}, {}, "setup.cfg"),
        (
            {"pyproject.toml": "[project.optional-dependencies]\na = []", "requirements.txt": "a"},
            {},
            "requirements.txt",
        ),
        ({"pyproject.toml": PYPROJECT + 'dynamic = ["optional-dependencies"]'}, {"extras": ("a",)}, "pyproject.toml"),
        ({"README": ""}, {}, ""),
    ],
)
def test_which_file_decides(files, choices, wanted):
    project = read(files, **choices).project
    assert (project.title, project.problem) == (wanted, "")


@pytest.mark.parametrize(
    ("written", "choices", "channels", "is_replaced"),
    [
        ("[conda-forge, bioconda]", {}, ["conda-forge", "bioconda"], False),
        ("[pytorch, nvidia]", {}, ["pytorch", "nvidia", "conda-forge"], False),
        ("[pytorch, defaults, anaconda]", {}, ["pytorch", "conda-forge"], True),
        ("['https://example.org/pkgs/main', nodefaults]", {}, ["conda-forge"], True),
        ("[pytorch, defaults]", {"anaconda": True}, ["pytorch", "defaults"], False),
        ("[bioconda, nodefaults]", {"channels": ("lab",)}, ["lab", "bioconda"], False),
        ("[defaults, conda-forge]", {"mirror": "https://example.org/cf"}, ["https://example.org/cf"], True),
    ],
)
def test_channels(written, choices, channels, is_replaced):
    reading = read({"env.yml": f"channels: {written}\ndependencies: [python]\n"}, **choices)
    assert reading.step["channels"] == channels
    assert any("stands in for Anaconda's" in note for note in reading.project.notes) == is_replaced


def test_conda_specs_go_to_conda_as_written_and_no_key_is_dropped_in_silence():
    specs = ["numpy=1.26", "scipy 1.11.*", "bioconda::samtools>=1.19", "a=1.0=py_0", "b=1|2", "bwa ~=0.7.17"]
    further = (
        "{sel(linux): c}, {sel(win): d}, defaults::e, {pip: ['-e .', 'f==2 --hash=sha256:ab', ./g.whl]}, {npm: [h]}"
    )
    project, step, _ = read({"env.yml": f"name: x\nplatforms: [osx-64]\ndependencies: {str(specs)[:-1]}, {further}]"})
    assert step["specs"] == [*specs, "c", "conda-forge::e"]
    assert project.conda == (
        "numpy==1.26.*",
        "scipy==1.11.*",
        "samtools>=1.19",
        "a==1.0.*",
        "b",
        "bwa ~=0.7.17",
        "c",
        "e",
    )
    assert (project.requirements, project.local) == (("f==2",), (".", "g.whl"))
    assert all(word in " ".join(project.notes) for word in ("defaults", "name", "platforms", "npm"))


def test_extras_and_groups():
    text = PYPROJECT + (
        '[project.optional-dependencies]\ngpu = ["cupy"]\nAll = ["thesis[gpu]", "rich"]\n'
        '[dependency-groups]\ndev = [{include-group = "test"}, "ruff"]\ntest = ["pytest"]\n'
    )
    assert read({"pyproject.toml": text}).project.requirements == ("numpy>=2", "pytest", "ruff")
    chosen = read({"pyproject.toml": text}, extras=("all",), groups=("none",))
    assert chosen.project.requirements == ("numpy>=2", "cupy", "rich") and chosen.step["extras"] == ["All"]
    assert "extras does not apply" in read({"requirements.txt": "a"}, extras=("gpu",)).project.notes[0]


@pytest.mark.parametrize(
    ("line", "needs_pip"),
    [("-e git+https://example.org/a.git#egg=a", True), ("--prefer-binary", True), ("git+https://example.org/a", False)],
)
def test_what_only_pip_reads_goes_to_pip(line, needs_pip):
    assert read({"requirements.txt": line}).step["needs_pip"] == needs_pip


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"requirements.txt": "numpy=1.26=py311_0"}, "is not a package requirement"),
        ({"requirements.txt": "-r requirements.txt"}, "refers back to it"),
        ({"requirements.txt": "--user"}, "--user is not an option"),
        ({"uv.lock": "1"}, "pyproject.toml that it belongs to is not there"),
        ({"pyproject.toml": "[project"}, "not valid TOML"),
        ({"pyproject.toml": '[project]\ndependencies = "numpy"'}, "dependencies must be a list"),
        ({"pixi.toml": "[dependencies]"}, "no [workspace] table"),
        ({"env.yml": "dependencies: numpy"}, "line 1: dependencies must be a list"),
        ({"env.yml": CONDA + "variables: {'../x': 1}"}, "not the name of a variable"),
    ],
)
def test_a_file_that_its_tool_would_refuse(files, cause):
    assert cause in read(files).project.problem


def test_the_stamp_follows_what_is_installed_and_nothing_else():
    def stamp(**files):
        return read({"pyproject.toml": PYPROJECT} | files).project.stamp

    assert stamp() == stamp(**{"pyproject.toml": PYPROJECT + "[tool.ruff]\nfix = true\n"})
    assert len({stamp(), stamp(**{"uv.lock": "1"}), stamp(**{"uv.lock": "2"})}) == 3


def test_dependencies_that_stand_in_another_file_are_followed():
    text = '[project]\ndynamic = ["dependencies"]\n[tool.setuptools.dynamic]\ndependencies = {file = ["r/a.txt"]}\n'
    assert len({read({"pyproject.toml": text, "r/a.txt": each}).project.stamp for each in "ab"}) == 2
    sources = PYPROJECT + '[tool.uv.sources]\nlib = {path = "../lib"}\n'
    assert read({"pyproject.toml": sources}).project.local == (".", "../lib")


@pytest.mark.parametrize(
    ("spec", "version"), [("openssl=1.1.1", "1.1.1w"), ("jpeg=9", "9e"), ("r-mass>=7.3", "7.3_60")]
)
def test_condas_own_versions_are_no_drift(spec, version):
    (wanted,) = read({"env.yml": f"dependencies: ['{spec}', __cuda>=12]"}).project.conda
    assert requirements.unmet(wanted, {requirements.name_of(spec): version}) == ""
    assert requirements.unmet(wanted, {requirements.name_of(spec): "1.0"})


def test_a_version_is_no_secret_and_a_secret_is_not_saved():
    assert all(diffs.mask(each) == each for each in ("tokenizers==0.15.2", "tiktoken=0.5", "secretstorage = 3.*"))
    assert diffs.mask("HF_TOKEN=hf_abcdef") == "HF_TOKEN=****"
    text = "a @ https://ada:planted@example.org/a.whl\n-i https://ada:planted@example.org"
    assert "planted" not in repr(read({"requirements.txt": text}).project)
    pixi = PIXI.replace("conda-forge", f"https://example.org/t/planted{'x' * 20}/lab")
    assert "planted" not in repr(read({"pixi.toml": pixi}).project)


@pytest.mark.parametrize(
    ("specifier", "allowed"), [(">=3.12", False), ("==3.11.4", True), ("~=3.11.2", True), (">3.11,<3.12", True)]
)
def test_a_python_fits_if_one_of_its_releases_does(specifier, allowed):
    assert requirements.allows_python(specifier, "3.11") == allowed


def lock(name, text):
    """As a host tells it."""
    return {name: "1234 56" + names.gist(name, text)}


def address(platform, channel="conda-forge", package="python-3.10.4-h1_0"):
    return f"https://example.org/{channel}/{platform}/{package}.conda"


POETRY = '[tool.poetry.dependencies]\npython = "~3.10"\nsix = "*"\n'
SCRIPT = '# /// script\n# requires-python = ">=3.12"\n# dependencies = ["six"]\n# ///\n'
CONDA_LOCK = lock(
    "conda-lock.yml", f"  sources:\n  - env.yml\n  url: {address('linux-64')}\n  url: {address('win-64')}"
)
EXPLICIT = f"@EXPLICIT\n{address('linux-64')}\n"
FOR_ARM = lock("conda-linux-aarch64.lock", EXPLICIT.replace("linux-64", "linux-aarch64"))
RENV = lock("renv.lock", '{"R": {"Version": "4.2.1"}, "Packages": {"a": {"Version": "1.0.0"}}}')


@pytest.mark.parametrize(
    ("files", "choices", "title", "python"),
    [
        ({"pyproject.toml": POETRY, "poetry.lock": "1", "env.yml": CONDA}, {}, "poetry.lock", "==3.10.*"),
        ({"pyproject.toml": POETRY, "poetry.lock": "1"}, {"file": "pyproject.toml"}, "poetry.lock", "==3.10.*"),
        ({"pyproject.toml": PYPROJECT, "pdm.lock": "1", "requirements.txt": "a"}, {}, "pdm.lock", ""),
        (lock("pylock.toml", 'requires-python = ">=3.9"\n[[packages]]\n'), {}, "pylock.toml", ">=3.9"),
        (lock("pylock.toml", '[[packages]]\nrequires-python = ">=3.9"\n'), {}, "pylock.toml", ""),
        (lock("a/pylock.gpu.toml", ""), {"file": "a/pylock.gpu.toml"}, "a/pylock.gpu.toml", ""),
        ({"Pipfile": '[requires]\npython_version = "3.6"', "Pipfile.lock": "1"}, {}, "Pipfile.lock", "==3.6.*"),
        (CONDA_LOCK | {"env.yml": CONDA}, {}, "conda-lock.yml", "python=3.10"),
        ({"requirements.txt": EXPLICIT}, {}, "requirements.txt", "python=3.10"),
        ({"spec-file.txt": EXPLICIT} | FOR_ARM, {}, "spec-file.txt", "python=3.10"),
        ({"spec-file.txt": EXPLICIT} | FOR_ARM, {"processor": "aarch64"}, "conda-linux-aarch64.lock", "python=3.10"),
        ({"train.py": SCRIPT}, {}, "train.py", ">=3.12"),
        ({"train.py": SCRIPT, "train.py.lock": "1"}, {}, "train.py.lock", ">=3.12"),
    ],
)
def test_a_lock_decides_and_brings_its_python(files, choices, title, python):
    project = read(files, **choices).project
    assert (project.title, project.python, project.problem, project.unused) == (title, python, "", ())


def test_a_lock_that_pip_wrote_for_one_python_gets_that_one():
    wheels = "[[packages]]\nname = 'a-1-cp313-cp313-linux_x86_64.whl'\nname = 'b-1-cp39-abi3-linux_x86_64.whl'\n"
    assert read(lock("pylock.toml", wheels)).project.pinned_python == "3.13"
    assert read(lock("pylock.toml", wheels + "a-1-cp312-cp312-any.whl")).project.pinned_python == ""


@pytest.mark.parametrize(
    ("files", "choices", "cause"),
    [
        (CONDA_LOCK, {"processor": "aarch64"}, "conda-lock lock --platform linux-aarch64"),
        ({"explicit.txt": f"@EXPLICIT\n{address('linux-64', 'pkgs/main')}"}, {}, "anaconda_channels=yes"),
        ({"pyproject.toml": POETRY, "poetry.lock": "1"}, {"no_uv": "Use pip."}, "wheelhouse_only=no"),
        ({"pyproject.toml": POETRY, "poetry.lock": "1"}, {"groups": ("tests",)}, "no group 'tests'"),
        ({"Pipfile.lock": "1"}, {}, "Pipfile that it belongs to is not there"),
        ({"Cargo.lock": "1"}, {"file": "Cargo.lock"}, "nor any other that labstrap knows"),
        ({"train.py": ""}, {"file": "train.py"}, "lists no dependencies"),
        (
            {"requirements.txt": "Brotli @ file:///croot/brotli-split_1714483155106/work"},
            {},
            "pip list --format=freeze",
        ),
        ({"requirements.txt": "own @ file:///Users/ada/own-1.0-py3-none-any.whl"}, {}, "pip list --format=freeze"),
    ],
)
def test_a_lock_or_a_list_that_cannot_be_obeyed_is_refused(files, choices, cause):
    assert cause in read(files, **choices).project.problem


@pytest.mark.parametrize(
    ("text", "specs", "system"),
    [
        ("dependencies: [numpy=1.2=py_0, vc=14.1]", ["numpy==1.2"], "Windows"),
        ("dependencies: [numpy=1.2=py_0, libcxx=14=h_0]\nprefix: /Users/ada/a", ["numpy==1.2"], "a Mac"),
        (
            "dependencies: [numpy=1.2=py_0, libcxx=14=h_0, libgcc=1]",
            ["numpy=1.2=py_0", "libcxx=14=h_0", "libgcc=1"],
            "",
        ),
        ("dependencies: [numpy, pytorch=2=*cuda*]\nprefix: C:/a", ["numpy", "pytorch=2=*cuda*"], ""),
    ],
)
def test_an_export_from_another_system_keeps_its_versions(text, specs, system):
    reading = read({"environment.yml": text})
    assert reading.step["specs"] == specs
    assert re.findall("exported on (.*?),", " ".join(reading.project.notes)) == [system] * bool(system)


def test_a_frozen_list_loses_only_what_linux_cannot_install():
    reading = read({"requirements.txt": "pkg-resources==0.0.0\npywin32==306\nsix==1.16.0\n"})
    assert reading.step["requirements"] == "six==1.16.0\n" and "pkg-resources, pywin32" in reading.project.notes[0]


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": POETRY + '[tool.poetry.group.dev.dependencies]\nlinter = "*"\n', "poetry.lock": "1"},
        {"pyproject.toml": '[project]\ndependencies = ["six"]\n[dependency-groups]\ndev = ["linter"]', "pdm.lock": "1"},
    ],
)
def test_a_usual_group_is_installed_and_only_one_that_was_asked_for_must_import(files):
    usual, asked = read(files).project, read(files, groups=("dev",)).project
    assert usual.selection == asked.selection == ("group dev",)
    assert (usual.roots, asked.roots) == (("pip:six",), ("pip:six", "pip:linter"))


def test_what_conda_list_exports_is_for_conda():
    text = "# $ conda create --name <env> --file <this file>\n# platform: osx-64\nnumpy=1.2=py_0\nsix=1.16=pypi_0\n"
    step = read({"requirements.txt": text}).step
    assert (step["specs"], step["requirements"]) == (["numpy==1.2"], "six==1.16\n")


def test_every_package_file_is_used_or_named():
    files = {"requirements.txt": "a", "Pipfile.lock": "1", "Pipfile": "", "b.py": SCRIPT, "Dockerfile": ""} | RENV
    project = read(files).project
    assert (project.title, project.r.r_version, project.unused) == ("Pipfile.lock", "4.2.1", ("Dockerfile",))
    assert all(name in " ".join(project.notes) for name in ("requirements.txt", "b.py", "Dockerfile"))
    assert "Dockerfile" in read(RENV | {"Dockerfile": ""}).project.r.notes[0]


@pytest.mark.parametrize(
    ("choices", "spec", "keys"),
    [
        ({}, "jaxlib", {}),
        ({"gpus": "maybe"}, "jaxlib", {"likely_cuda": "12.9", "has_gpus": False}),
        ({"gpus": "maybe"}, "cuda-version=13", {"likely_cuda": "13.0", "has_gpus": True}),
        ({"gpus": "yes", "cuda": "11.8"}, "jaxlib", {"cuda": "11.8"}),
    ],
)
def test_which_cuda_conda_is_told(choices, spec, keys):
    step = read({"env.yml": f"dependencies: [{spec}]"}, **choices).step
    assert {key: step[key] for key in step if "cuda" in key or "gpus" in key} == keys


def on_a_host(folder, seen=None):
    asking = fetching(str(folder), Choices(), seen)
    return read(fetched(subprocess.check_output(["sh", "-c", asking.library + asking.script], text=True))).project


@pytest.mark.parametrize("known_from", ["sync", "git"])
@pytest.mark.parametrize(
    ("top", "unused"),
    [
        ({".python-version": "3.11", "setup.cfg": "[flake8]\n"}, ["code/pyproject.toml"]),
        ({"uv.lock": "1", "pyproject.toml": PYPROJECT}, []),
    ],
)
def test_package_files_are_named_at_any_depth_with_the_likeliest_first(tmp_path, known_from, top, unused):
    folder, locks = tmp_path / "thesis+2", ["pylock.gpu.toml", "a b/\u00e9/d/renv.lock"]
    lists = ["dev-requirements.txt", *unused, "requirements/base.txt"]
    others = ["docs/requirements.txt", "data/requirements.csv", "notes.txt", "renv/library/a/renv.lock"]
    files = top | dict.fromkeys(["Dockerfile.gpu", "code/pyproject.toml", *lists, *locks, *others], "")
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    if known_from == "git":
        subprocess.run("git init -q && git add .", shell=True, cwd=folder, check=True)
    else:
        (tmp_path / ".thesis+2.sent").write_text("".join(f"ab12 {name}\n" for name in [*files, "gone/uv.lock"]))
    wanted = (*locks, *lists, "Dockerfile.gpu")
    assert on_a_host(folder).unused == read_project(str(folder), Choices(), files)[0].unused == wanted
    assert [bool(names.advice(each)) for each in wanted[-2:]] == [False, True]


def test_a_host_and_the_laptop_read_a_folder_alike(tmp_path):
    files = {
        "conda-lock.yml": f"  sources:\r\n  - env.yml\r\n  url: {address('linux-64')}\r\n" * 2,
        "env.yml": CONDA,
        "renv.lock": '{\n "R": {\n  "Version": "4.2.1"\n }\n}',
        "scripts/a b.py": f"import os\n{SCRIPT}print()\n",
        "list.txt": EXPLICIT,
        "Project.toml": "[deps]\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    here = read_project(str(tmp_path), Choices())[0]
    there = on_a_host(tmp_path, here)
    assert structs.replace(there, stamp="", r=None) == structs.replace(here, stamp="", r=None)
    assert (there.conda, there.r.r_version, there.unused) == (("numpy",), "4.2.1", ("Project.toml",))
    assert "list.txt, scripts/a b.py is not used" in there.notes[0]

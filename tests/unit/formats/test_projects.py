"""How a project's files are found and planned. No host is needed."""

import pytest

from bootstrap.facts import Choices
from bootstrap.formats import diffs, projects, requirements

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
        ({"pyproject.toml": '[tool.poetry]\npackage-mode = false\ndependencies = {a = "*"}'}, "poetry export"),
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

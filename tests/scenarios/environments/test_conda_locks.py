"""conda's locks and exports, and its builds for the jobs' GPUs, with the real conda, conda-lock and pixi."""

import json
import os
import subprocess

import pytest
from support import packages, tools
from support.lockers import Author

REPORT = "import os, sys, solver; print(solver.build, sys.version_info[1])"
PIXI = """[workspace]
channels = ["{channel}", "conda-forge"]
platforms = ["{platform}"]
[system-requirements]
cuda = "13.0"
[dependencies]
python = "3.11.*"
solver = {{ version = "*", build = "cuda*" }}
"""
PLATFORM = {"x86_64": "linux-64"}.get(os.uname().machine, "linux-aarch64")


@pytest.fixture
def channel(index):
    """As with jaxlib, the better build of `solver` needs a driver."""
    builds = [{"build": "cpu_0"}, {"build": "cuda12_0", "build_number": 200, "depends": ["python", "__cuda >=12"]}]
    for about in builds:
        packages.make_channel(index.folder / "lab", "solver", **about)
    return f"{index.address}/lab"


@pytest.fixture
def ready(laptop, cluster, index, mirror):
    member = cluster.add_user()
    index.offer(member)
    member.sh(f"ln -s {tools.prefix('conda', 'conda')} miniforge3")
    laptop.setup_with_share(member, python="venv", scheduler="slurm", caches="", download_mirror=mirror)
    return member


def in_a_job(laptop, folder, code=REPORT):
    return laptop.run("run", "haas", "--", "python", "-c", code, cwd=folder)


def test_builds_are_for_the_jobs_gpus_and_an_export_from_windows_is_installed(laptop, ready, channel):
    listed = ["python=3.11", "solver=1.0=win_0", "vc=14.3=h2eaa2aa_1", {"pip": ["pywin32==306", "maths==1.0"]}]
    exported = {"channels": [channel, "conda-forge"], "dependencies": listed, "prefix": "C:\\Anaconda3\\envs\\car"}
    folder = laptop.project("car", {"environment.yml": json.dumps(exported)})
    said = in_a_job(laptop, folder)
    assert said.out == "cuda12_0 11\n" and "--set cuda=none" in said.text and "exported on Windows" in said.text

    laptop.repair("--set", "cuda=none")
    assert in_a_job(laptop, folder).out == "cpu_0 11\n"
    laptop.repair("--unset", "cuda", "--set", "skip=projects.car.env")
    by_pixi = laptop.project("pixi", {"pixi.toml": PIXI.format(channel=channel, platform=PLATFORM)})
    assert in_a_job(laptop, by_pixi).out == "cuda12_0 11\n"


def test_conda_lock_and_an_explicit_list(laptop, ready, index, channel):
    index.add_real("conda-lock")
    source = {"channels": [channel, "conda-forge"], "dependencies": ["python=3.11", "solver=*=cpu*"]}
    folder = laptop.project("thesis", {"env.yaml": json.dumps(source)})
    conda, author = tools.prefix("conda", "conda") / "bin/conda", Author(laptop, folder)
    trust = {name: value for name, value in os.environ.items() if name.endswith(("CA_BUNDLE", "CERT_FILE"))}
    mapping = laptop.write("names.json", "{}").as_uri()
    locking = ["lock", "--file", "env.yaml", "--platform", PLATFORM, "--pypi_to_conda_lookup_file", mapping]
    author.run("conda-lock", *locking, "--conda", conda, **trust)
    author.run("conda-lock", "install", "--conda", conda, "--prefix", laptop.folder / "theirs", **trust)
    theirs = sorted(each.name for each in (laptop.folder / "theirs/conda-meta").glob("*.json"))
    packages.make_channel(index.folder / "lab", "solver", version="2.0", build="cpu_0")
    installed = "import os, sys; print(*sorted(n for n in os.listdir(sys.prefix + '/conda-meta') if '.json' in n))"

    assert in_a_job(laptop, folder, installed).out.split() == theirs

    environment = laptop.check().results["projects.thesis.env"]
    assert "is not used" not in environment["detail"]
    member_conda = f"CONDA_PKGS_DIRS=~/pkgs {conda} install -qy --override-channels -c local -p {environment['path']}"
    ready.sh(f"{member_conda} {channel}/noarch/solver-1.0-cuda12_0.tar.bz2")
    assert "solver is another build" in laptop.check(expect=1).results["projects.thesis.env"]["detail"]
    laptop.project("thesis", {"env.yaml": json.dumps(source).replace('"python=3.11"', '"python=3.11", "idna"')})
    assert "conda-lock.yml is older" in laptop.sync(folder, expect=4).results["projects.thesis.env"]["detail"]
    assert laptop.ssh("haas", f"module load thesis; python -c '{REPORT}'").out == "cpu_0 11\n"

    listing = subprocess.check_output([conda, "list", "--explicit", "--md5", "-p", laptop.folder / "theirs"], text=True)
    explicit = laptop.project("explicit", {"packages-here.txt": listing.replace(PLATFORM, "osx-arm64")})
    refused = laptop.sync(explicit, expect=4).results["projects.explicit.env"]
    assert f"it is for osx-arm64, and the host is {PLATFORM}" in refused["detail"]
    laptop.project("explicit", {"packages-here.txt": listing})
    assert in_a_job(laptop, explicit, installed).out.split() == theirs
    assert "solver" in laptop.run("job", "haas", "--test", cwd=explicit).out

"""What `ready` means for an environment, and what happens while it builds or when that fails."""

import shutil
import signal
import subprocess

import pytest
from support import packages
from support.needs import wait_for
from support.releases import Release


def works(member, environment, code="import model"):
    return member.sh(f'{environment}/bin/python -c "{code}" 2>&1 && echo yes || :').strip() == "yes"


@pytest.fixture
def environment(laptop, member, index):
    index.offer(member)
    return laptop.setup(member, python="venv", packages="model").results["python.env"]["path"]


def test_damage_is_drift_and_is_mended(laptop, member, environment):
    member.sh(f"{environment}/bin/pip install -q mine")
    for damage, named in [
        ("rm -r $site/model", "model has lost model/__init__.py"),
        ("bin/pip uninstall -qy maths", "maths is not installed"),
        ("rm bin/python; : >bin/python; chmod +x bin/python", "its interpreter"),
        ("rm bin/python; echo 'exit 0' >bin/python; chmod +x bin/python", "its Python does not start"),
        ("rm -r $site/maths/core $site/maths-*/RECORD", "maths has lost its list of files"),
    ]:
        member.sh(f"cd {environment}; site=lib/python3.11/site-packages; {damage}")
        run = laptop.check(expect=1)
        assert run.having("drift") == {"python.env"} and named in run.results["python.env"]["detail"], damage
        laptop.repair()
        assert works(member, environment, "import model, mine"), damage


def test_what_a_quick_look_misses_is_found_by_setup_and_by_a_deep_check(laptop, member, environment):
    site = f"{environment}/lib/python3.11/site-packages"
    member.sh(f"rm {site}/maths/core/inner.py")
    assert laptop.repair().changed == {"python.env"} and works(member, environment)

    member.sh(f"{environment}/bin/pip install -q mine; echo 'x = 2' >{site}/maths/core/rarely.py; : >{site}/mine.py")
    laptop.check()
    detail = laptop.check("--deep", expect=1).results["python.env"]["detail"]
    assert "maths has a changed maths/core/rarely.py" in detail and "mine has a changed mine.py" in detail
    laptop.check(expect=1)
    laptop.repair()
    assert works(member, environment, "import maths.core.rarely as r, mine; assert r.x == 1 and mine.version")
    assert member.sh("cat .venvs/.replaced/*/lib/*/*/maths/core/rarely.py") == "x = 2\n"
    laptop.check("--deep")
    sessions = member.sessions()
    laptop.check()
    assert member.sessions() == sessions + 1


def test_a_package_that_does_not_import_is_not_ready(laptop, member, index):
    index.offer(member)
    index.add("camera", "1.0", files={"camera.py": "raise ImportError('libGL.so.1: cannot open shared object file')"})
    index.add("kernels", "1.0", files={"kernels.py": "raise ImportError('libcuda.so.1: cannot open shared object')"})
    run = laptop.setup(member, python="venv", packages="model, camera", expect=1)
    assert run.having("drift") == {"python.imports"} and "libGL.so.1" in run.results["python.imports"]["detail"]
    assert run.results["modules.activation"]["status"] == "ok"
    assert laptop.check(expect=1).having("drift") == {"python.imports"}
    member.sh("echo '# my patch' >>.venvs/work/lib/python3.11/site-packages/model/core/rarely.py")
    laptop.repair("--set", "packages=model, camera, plots", expect=1)
    assert "my patch" in member.read(".venvs/work/lib/python3.11/site-packages/model/core/rarely.py")
    member.sh(".venvs/work/bin/pip uninstall -qy plots")
    laptop.repair("--set", "packages=model")
    run = laptop.repair("--set", "packages=model, kernels")
    assert "only where there is a GPU" in run.results["python.imports"]["detail"]


def test_a_failed_update_explains_itself_and_leaves_the_environment(laptop, member, index, environment):
    index.add("picky", "1.0", ["maths>=2"])
    index.add("maths", "3.0", files={"maths/__init__.py": "raise RuntimeError('built for another numpy')"})
    failed = laptop.repair("--set", "packages=model, picky, maths==1.0", expect=1).results["python.env"]
    assert all(word in failed["detail"] for word in ("picky", "on maths>=2", "maths==1.0"))
    assert "as it was before" in failed["next"] and "maths>=2" in member.read(failed["next"].splitlines()[-1].strip())
    assert works(member, environment)

    failed = laptop.repair("--set", "packages=model, maths==3.0", expect=1).results["python.env"]
    assert "model no longer imports: RuntimeError: built for another numpy" in failed["detail"]
    assert works(member, environment)

    # As a power cut leaves an update.
    member.sh("cd .venvs; cp -al work .earlier-work; touch work/.labstrap-unfinished; rm -r work/lib/*/*/maths*")
    laptop.repair("--set", "packages=model, nonesuch", expect=1)
    assert works(member, environment)
    assert laptop.repair("--set", "packages=model").changed == set()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["ctrl_c", "kill"])
def test_a_source_build_is_announced_and_ends_with_labstrap(laptop, member, index, environment, ending):
    files = packages.own_package("slow", seconds=600) | {"PKG-INFO": "Metadata-Version: 2.2\nName: slow\nVersion: 1\n"}
    packages.add_archive(index.folder / "slow-1.tar.gz", {f"slow-1/{name}": text for name, text in files.items()})
    packages.as_index(index.folder)
    running = laptop.start("setup", "haas", "--yes", "--set", "packages=model,slow", stdout=subprocess.PIPE)

    def installers():
        return member.sh(f"pgrep -u {member.name} -f '[.]venvs/|python[0-9.]* -[I]' || :").split()

    with running.stdout, running.stderr:
        assert any("slow has no ready-made wheel" in line and "login node" in line for line in running.stderr)
        assert installers()
        running.send_signal(ending)
        running.wait(30)
    wait_for(lambda: not installers(), "the installer to end")
    assert works(member, environment)
    assert laptop.repair("--set", "packages=model").changed == set()


def test_what_a_laptop_file_refers_to_goes_with_it(laptop, member, index):
    index.offer(member)
    secret = f"--extra-index-url {index.url.replace('//', '//ada:planted-secret@')}\n"
    files = packages.own_package("thesis") | {
        "requirements/dev.txt": f"{secret}-r base.txt\n-c ../pins.txt\n-e ..\n",
        "requirements/base.txt": "tokenizers==0.15.2\r\nmodel\r\n",
        "pins.txt": "maths==1.0\n",
    }
    folder = laptop.project("thesis", files)

    run = laptop.setup(member, python="venv", env_file=folder / "requirements/dev.txt")

    environment = run.results["python.env"]["path"]
    assert works(member, environment, "import tokenizers, thesis, maths; assert maths.version == '1.0'")
    saved = "".join(path.read_text() for path in laptop.home.glob(".local/state/labstrap/*/*.json"))
    assert "planted" not in saved + run.text + member.sh("cat .venvs/.logs/*")
    laptop.project("thesis", {"pins.txt": "maths==2.0\n"})
    laptop.check(expect=1)
    laptop.repair("--set", "packages=tokenizers==0.15.2")
    assert works(member, environment, "import maths; assert maths.version == '2.0'")
    laptop.project("thesis", {"pins.txt": None})
    assert "../pins.txt, which is not there" in laptop.check(expect=4).results["python.env"]["detail"]


@pytest.mark.parametrize("installer", ["uv", "pip"])
def test_the_sites_settings_are_carried_over_and_the_accounts_do_no_harm(laptop, own_host, index, installer):
    member = own_host.add_member()
    index.add("large", "1.0", files={"large.py": "#" * 30_000_000})
    if installer == "pip":
        shutil.rmtree(index.folder / "simple/uv")
    member.write("constraints.txt", "maths==1.0\n")
    member.write(
        ".config/pip/pip.conf", f"[global]\nindex-url = {index.url}\nconstraint = {member.home}/constraints.txt\n"
    )
    member.sh("printf '[install]\\nuser = true\\ntarget = /nowhere\\n' >>.config/pip/pip.conf")
    member.sh("sed -i '1i export TMPDIR=/mnt/small PYTHONPATH=$HOME/old' .bashrc; mkdir old; echo 1/0 >old/large.py")
    own_host.sh("mkdir /mnt/small; mount -t tmpfs -o size=10m small /mnt/small")

    run = laptop.setup(member, python="venv", packages="model, large")

    environment = run.results["python.env"]["path"]
    assert works(member, environment, "import large, maths; assert maths.version == '1.0'")
    assert member.read(f"{environment}/lib/python3.11/site-packages/large-1.0.dist-info/INSTALLER").strip() == installer
    assert f"PYTHONPATH names {member.home}/old" in run.results["modules.activation"]["detail"]


def test_an_environment_of_the_first_release_is_kept(laptop, member, index):
    old = Release(laptop)
    index.offer(member)
    files = packages.own_package("thesis", ["model"])
    repo = packages.make_repository(member, **files, **{"uv.lock": index.lock(laptop.project("author", files))})
    laptop.profile("plots\n", "requirements.txt")
    for name, answers in {
        "haas": {"repo": repo},
        "b": {"env_name": "b", "env_file": laptop.folder / "requirements.txt"},
    }.items():
        flags = laptop.answer_flags(member, python="venv", **answers)
        old.run("setup", "haas", "--name", name, "-y", *flags)
    member.sh(".venvs/work/bin/pip install -q mine")
    assert not works(member, ".venvs/work"), "that release left it empty"

    assert laptop.check("b").having("warning") == {"python.imports"}
    assert laptop.repair(name="b").changed == set()
    assert laptop.check("b").having("warning") == set()
    assert "uv.lock has not been installed" in laptop.check("haas", expect=1).results["python.env"]["detail"]
    laptop.repair()
    assert laptop.ssh("haas", "module load work; python -c 'import mine, model, thesis'").code == 0

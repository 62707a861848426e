"""conda from a pinned micromamba, and hosts whose Python is too old."""

import pytest
from support import tools
from support.host import HOMES
from support.matrix import Scene
from support.packages import offer_packages

RUN_A_CELL = """
from jupyter_client.manager import start_new_kernel
manager, client = start_new_kernel(kernel_name="work")
client.execute_interactive("import sys; print(sys.prefix)")
manager.shutdown_kernel(now=True)
"""
ENVIRONMENT = (
    "channels: [defaults, conda-forge]\ndependencies:\n  - python=3.11\n  - six>=1.16\n  - pip:\n      - labtools\n"
)


@pytest.mark.matrix
def test_conda_is_bootstrapped_used_repaired_and_reused(laptop, make_laptop, cluster, mirror):
    member = cluster.add_user()
    offer_packages(member)
    laptop.profile(ENVIRONMENT, "environment.yml")
    answers = {"python": "conda", "env_file": "environment.yml", "packages": "ipykernel", "scheduler": "slurm"}
    assert "cannot download" in laptop.setup_with_share(member, expect=1, **answers).results["python.conda"]["detail"]

    run = laptop.repair("--set", f"download_mirror={mirror}")

    environment, base = (run.results[name]["path"] for name in ("python.env", "python.conda"))
    assert environment.startswith(f"{HOMES}/{member.name}/envs/")
    assert "conda" not in member.read(".bashrc") + member.read(".profile"), "no conda init"
    listed = laptop.ssh("haas", "module load work && python -c 'import six, labtools' && conda list --explicit").out
    packages = [line for line in listed.splitlines() if "://" in line]
    assert packages and all("/conda-forge/" in line for line in packages)
    assert "defaults" not in laptop.ssh("haas", "module load work; conda config --show channels").out.replace(
        "nodefaults", ""
    )
    assert laptop.ssh("haas", f"{environment}/bin/python -", stdin=None, input=RUN_A_CELL).out == f"{environment}\n"
    assert environment in laptop.run("job", "haas", "--test").out

    Scene("conda", laptop, cluster, member.name, ENV=environment, BASE=base).play(1)
    member.sh(f"touch {environment}/.labstrap-unfinished")
    assert "half built" in laptop.check(expect=1).results["python.env"]["detail"]
    laptop.repair()
    member.sh(f"{environment}/bin/python -c 'import six'")

    member.sh(f"ln -s {base} miniforge3")
    other = make_laptop()
    again = other.setup_with_share(
        member, "haas", "--name", "b", python="conda", python_version="3.11", env_name="second"
    )
    assert "python.conda" not in again.results
    failed = other.repair("--set", "packages=no-such-package-here", name="b", expect=1)
    assert "- no-such-package-here" in failed.results["python.env"]["detail"]


def test_an_archive_that_is_not_the_pinned_one_is_never_run(laptop, member):
    (laptop.folder / tools.micromamba_archive().name).write_text("something else")
    with tools.serving(laptop.folder) as url:
        run = laptop.setup(member, python="conda", download_mirror=url, expect=1)
    assert "SHA-256" in run.results["python.conda"]["detail"]
    assert run.results["python.env"]["blocked_by"] == "python.conda"


def test_room_is_checked_before_conda_starts(laptop, own_host):
    member = own_host.add_member()
    own_host.sh(f"mount -t tmpfs -o size=100m,mode=777 small {HOMES}")
    run = laptop.setup_with_share(member, python="conda", expect=4)
    assert "needs at least 1.02 GiB" in run.results["python.conda"]["detail"]
    assert not member.file(f"{member.folder}/envs").exists


@pytest.fixture
def old_host(own_host):
    old = tools.prefix("python-3.6", "python=3.6")
    own_host.sh("mkdir -p /opt/elsewhere/x/bin; mv /usr/bin/python3.11 /opt/elsewhere/x/bin/python3")
    own_host.sh(f"rm -f /usr/local/bin/python3*; ln -sf {old}/bin/python3.6 /usr/bin/python3")
    return own_host


def test_a_newer_python_is_found_among_the_modules(laptop, old_host):
    module = 'prepend_path("PATH", "/opt/elsewhere/x/bin") prepend_path("LD_LIBRARY_PATH", "/opt/elsewhere/lib")'
    old_host.sh(
        f"mkdir -p /opt/modules/python; echo '{module}' >/opt/modules/python/3.11.lua; "
        "echo /opt/modules >>/etc/lmod/modulespath"
    )
    member = old_host.add_member()
    laptop.setup_with_share(member, python="venv")
    assert 'depends_on("python/3.11")' in member.read("modulefiles/work.lua")
    assert laptop.ssh("haas", "module load work; python -V").out.startswith("Python 3.11")

    old_host.sh("rm /opt/elsewhere/x/bin/python3")
    assert laptop.check(expect=1).having("drift") == {"python.env"}, "a vanished base interpreter"


def test_with_only_an_old_python_a_private_one_is_installed_where_allowed(laptop, old_host, mirror):
    member = old_host.add_member()
    answers = {"python": "venv", "download_mirror": mirror, "caches": ""}
    refused = laptop.setup_with_share(member, private_python="no", expect=4, **answers)
    assert "no Python 3.8 or newer, as a program or a module, only 3.6" in refused.results["python.env"]["detail"]

    run = laptop.repair("--unset", "private_python", "--unset", "caches")

    assert run.changed >= {"python.interpreter", "python.env", "caches.cache"}
    assert (
        laptop.ssh("haas", "module load work; python -c 'import sys; print(sys.version_info > (3, 8))'").out == "True\n"
    )
    laptop.check()

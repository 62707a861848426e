"""What differs on Ubuntu, RHEL, Macs and older OpenSSH, put into a Debian host or laptop."""

import importlib.util
import json
import sys
import time
from pathlib import Path

import pytest
from msgspec import structs
from support import tools
from support.cluster import DISKUSAGE
from support.host import HOMES, Host
from support.needs import need, wait_for
from support.packages import offer_packages

from bootstrap.discover.route import Router
from bootstrap.facts import OLDEST_FOR_ANSIBLE, HostFacts, LaptopFacts, Newest, Project
from bootstrap.features import host_entries
from bootstrap.features import modules as features
from bootstrap.features.context import Context, Synced
from bootstrap.formats import quotas
from bootstrap.profiles import loading
from bootstrap.profiles.answers import Answers
from bootstrap.transport.guard import guarded
from bootstrap.transport.host import CommandHost
from bootstrap.transport.host_lock import host_lock
from bootstrap.transport.user_config import UserConfig

RUST = "/usr/lib/cargo/bin/coreutils"
# Before 8.4, AddKeysToAgent took no time.
OLD_SSH = """#!/bin/sh
for word; do
  [ "$last" = -F ] && grep -qi '^ *addkeystoagent [0-9]' "$word" &&
    echo "$word line 1: unsupported option" >&2 && exit 255
  last=$word
done
exec /usr/bin/ssh "$@"
"""


@pytest.fixture
def ubuntu(laptop):
    """As 26.04: Rust's coreutils, and OpenSSH 10 at both ends."""
    need(f"{RUST}/stat")
    openssh = tools.prefix("openssh-10", "openssh=10") / "bin"
    for program in ("ssh", "ssh-add", "ssh-keygen"):
        (laptop.bin / program).symlink_to(openssh / program)
    host = Host(sshd=openssh / "sshd")
    yield host
    laptop.close_connections()
    host.destroy()


def test_a_members_whole_life_with_rusts_coreutils_and_openssh_10(laptop, ubuntu):
    member = ubuntu.add_member("key")
    member.authorize(laptop.make_key())
    member.write(".cache/model", "weights")
    offer_packages(member, alpha="1.0")
    before = member.read(".bashrc")
    ubuntu.sh(f"cd {RUST}; for name in *; do /usr/bin/coreutils ln -sf /usr/bin/coreutils /usr/bin/$name; done")
    assert "os error" in ubuntu.sh("stat /absent 2>&1 || :")

    laptop.setup_with_share(member, python="venv", packages="alpha", git_name="Ada")
    assert "OpenSSH_10" in laptop.ssh("-V").err and member.logins() == ["publickey"]
    laptop.sync(laptop.project("thesis", {"train.py": "import alpha; print('trained')"}))
    assert laptop.ssh("haas", f"module load work; python {member.folder}/synced/thesis/train.py").out == "trained\n"
    assert member.read(f"{member.folder}/.cache/model") == "weights"
    laptop.run("doctor")

    member.sh("chmod 0 modulefiles")
    assert "modules.modulefile" in laptop.check(expect=3).having("unknown")
    member.sh("chmod 700 modulefiles; rm modulefiles/work.lua")
    assert laptop.check(expect=1).having("drift") == {"modules.modulefile"}
    laptop.run("remove", "haas", "--yes")
    assert member.read(".bashrc") == before


def in_rhels_manner(host, release="9.4"):
    host.sh(f"""rm /etc/os-release; printf 'ID=rocky\\nID_LIKE="rhel fedora"\\nVERSION_ID={release}\\n' >/etc/os-release
        ln -sf bash /bin/sh
        echo 'shopt -q login_shell || for i in /etc/profile.d/*.sh; do . "$i" >/dev/null; done' >/etc/bashrc
        echo 'if [ -f /etc/bashrc ]; then . /etc/bashrc; fi' >/etc/skel/.bashrc
        echo '[ -n "${{TMOUT-}}" ] || typeset -xr TMOUT=2' >/etc/profile.d/tmout.sh""")


def test_a_members_whole_life_in_rhels_manner_with_tcl_modules(laptop, own_host, archive):
    modules = tools.prefix("tcl-modules", "environment-modules")
    in_rhels_manner(own_host)
    own_host.sh(f"""rm -r /usr/share/lmod /etc/profile.d/lmod.sh; mkdir -p /opt/modules/cuda
        echo '. {modules}/init/bash; module use /opt/modules' >/etc/profile.d/modules.sh
        printf '#%%Module\\nsetenv CUDA_HOME /opt/cuda\\n' >/opt/modules/cuda/12.2""")
    member = own_host.add_member()
    before = member.read(".bashrc")
    answers = {"python": "venv", "caches": "", "modules": "cuda/12.2", "software": f"{member.folder}/software"}
    profile = laptop.profile(json.dumps({"name": "haas", "extends": "haas", "software": {"hello": archive}}))

    run = laptop.setup_with_share(member, profile, download_mirror=None, **answers)

    environment = run.results["python.env"]["path"]
    assert "/rocky9-" in environment and not run.having("warning")
    said = laptop.ssh("haas", "module load work hello/1.2; echo $CUDA_HOME; command -v python hello").out
    assert said.split() == ["/opt/cuda", f"{environment}/bin/python", f"{answers['software']}/pkg/hello/1.2/bin/hello"]
    own_host.sh("sed -i s/9.4/9.5/ /etc/os-release")
    laptop.check()
    own_host.sh("mv /opt/modules/cuda /opt/cuda")
    assert laptop.check(expect=1).having("drift")
    own_host.sh("mv /opt/cuda /opt/modules/cuda")

    # As the first release saved it.
    saved = laptop.home / ".local/state/labstrap/setups/haas.json"
    whole = saved.read_text()
    setup = json.loads(whole)
    setup["host_facts"]["platform"] = setup["host_facts"]["platform"].replace("rocky9", "rocky9.4")
    saved.write_text(json.dumps(setup))
    assert "/rocky9.4-" in laptop.check(expect=1).results["python.env"]["path"]
    own_host.sh("sed -i s/9.5/10.0/ /etc/os-release")
    assert "/rocky10-" in laptop.check(expect=1).results["python.env"]["path"]

    saved.write_text(whole)
    laptop.run("remove", "haas", "--yes")
    assert member.read(".bashrc") == before and not member.file("modulefiles").exists


def test_lmod_finds_the_module_in_a_command_with_rhels_start_up_files(laptop, own_host):
    in_rhels_manner(own_host)
    member = own_host.add_member()
    environment = laptop.setup(member, python="venv").results["python.env"]["path"]
    assert laptop.ssh("haas", "module load work; command -v python").out == f"{environment}/bin/python\n"
    member.sh("sed -i '/^if . -f .etc.bashrc/a case $- in *i*) ;; *) return ;; esac' .bashrc")
    assert "but not in `ssh haas COMMAND`" in laptop.check().results["modules.activation"]["detail"]


@pytest.mark.parametrize("shell", ["bash", "fish", "tcsh"])
def test_a_tcl_modulefile_keeps_text_as_text(laptop, shell):
    need(shell)
    # Modules itself does not quote a bracket for tcsh.
    name = 'a "b" {c' + ("" if shell == "tcsh" else " [exit]")
    modules, home = tools.prefix("tcl-modules", "environment-modules"), str(laptop.home / name)
    answers = Answers(loading.load("generic"), {}, {"host": "127.0.0.1", "user": "ada", "repo": "/git/thesis"})
    project = Project(file="environment.yml", format="conda", has_variables=True)
    facts = HostFacts(home=home, uid=1, lmod="", tcl_modules=str(modules), conda=f"{home}/conda")
    facts = structs.replace(facts, projects={f"{home}/thesis": project})
    modulefile, *_ = features.resources(Context("lab", answers, LaptopFacts(home=home, system="linux"), facts))
    laptop.write("modules/work", modulefile.content)
    laptop.write(f"{home}/.venvs/work/.labstrap-variables/GREETING", "it's (a)")
    for name in ("profile.d/conda.sh", "profile.d/conda.csh", "fish/conf.d/conda.fish"):
        laptop.write(f"{home}/conda/etc/{name}", "echo conda is set up\n")
    lines = [f"source {modules}/init/{shell}", f"module use {laptop.home}/modules", "module load work"]
    laptop.profile("\n".join([*lines, "printenv GREETING", "printenv CONDA_PREFIX", ""]), "script")
    said = laptop.execute([shell, "script"])
    assert said.out == f"conda is set up\nit's (a)\n{home}/.venvs/work\n", said


@pytest.mark.parametrize("system", ["lmod", "tcl", "none"])
def test_a_job_gets_the_environment_that_it_names_and_anyone_else_the_newest(laptop, system):
    modules, home = tools.prefix("tcl-modules", "environment-modules"), str(laptop.home)
    answers = Answers(loading.load("generic"), {}, {"host": "127.0.0.1", "user": "ada", "python": "venv"})
    found = {"lmod": "/usr/share/lmod/lmod" * (system == "lmod"), "tcl_modules": str(modules) * (system == "tcl")}
    facts = HostFacts(home=home, uid=1, newest={"a.b-c": Newest(environment="+3")}, **found)
    context = Context("lab", answers, LaptopFacts(home=home, system="linux"), facts, synced={"a.b-c": Synced("/a")})
    file = next(iter(features.resources(context.of_project("a.b-c"))))
    laptop.write(file.path, file.content)
    loading_it = f". {''.join(found.values())}/init/bash; module use ~/modulefiles; module load a.b-c"
    script = f"{f'. {file.path}' if system == 'none' else loading_it}; echo $VIRTUAL_ENV ${{PATH%%:*}}"
    for named, ending in {"": "+3", "project-a.b-c": "", "project-a.b-c+2": "+2", "project-other": "+3"}.items():
        said = laptop.execute(["bash", "-c", script], env=laptop.env | {"LABSTRAP_ENVIRONMENT": named})
        assert said.out == f"{home}/.venvs/project-a.b-c{ending} {home}/.venvs/project-a.b-c{ending}/bin\n", said


def test_a_python_that_is_too_old_for_ansible_alone_still_does_the_work(laptop, member):
    """As a laptop with Python 3.14 meets a host with 3.8."""
    basic = Path(importlib.util.find_spec("ansible").origin).with_name("module_utils") / "basic.py"
    assert f"_PY_MIN = {OLDEST_FOR_ANSIBLE}" in basic.read_text()
    start = "from bootstrap import facts; facts.OLDEST_FOR_ANSIBLE = 3, 99; import bootstrap.__main__"
    laptop.argv = lambda *arguments: [sys.executable, "-c", start, *arguments]
    member.write(".cache/model", "weights")
    flags = laptop.answer_flags(member, python="venv", homes=HOMES, group="lab")
    assert "Ansible" not in laptop.run("setup", "haas", "--yes", *flags).text
    assert member.file(".cache").is_symlink and member.read(".cache/model") == "weights"


def test_without_python3_venv(laptop, own_host):
    own_host.sh(
        "rm -rf /usr/lib/python3*/ensurepip /usr/lib/python3/dist-packages/pip /usr/local/bin/python3* /etc/pip.conf"
    )
    member = own_host.add_member()
    bare = laptop.setup(member, python="venv").results["python.env"]
    assert bare["status"] == "warning" and "no pip" in bare["detail"]
    due = laptop.json("setup", "haas", "--dry-run", "--set", "packages=alpha", expect=None)
    assert due.results["python.interpreter"]["action"]


def test_an_idle_timeout_ends_neither_the_lock_nor_the_guard(laptop):
    host = CommandHost(["env", "TMOUT=1", f"HOME={laptop.home}", "bash", "--posix", "-s"])
    cancelled, lock = laptop.home / "cancelled", laptop.home / ".local/state/labstrap/host.lock"
    with host_lock(host, 20), guarded(host, f"touch {cancelled}") as dismiss:
        time.sleep(2.5)
        assert not cancelled.exists() and laptop.execute(["flock", "-n", lock, "true"]).code == 1
        dismiss()
    wait_for(lambda: laptop.execute(["flock", "-n", lock, "true"]).code == 0, "the lock to end")
    assert not cancelled.exists()


def test_a_macs_entry_suits_any_ssh(laptop):
    home = str(laptop.home)
    answers = Answers(loading.load("generic"), {}, {"host": "127.0.0.1", "user": "ada", "key": "~/.ssh/key"})
    route = Router(UserConfig(home, "lab"), home, True, f"{home}/.ssh").route("lab", answers)
    facts = LaptopFacts(home=home, system="darwin", route=route, socket_folder=f"{home}/.ssh")
    laptop.write(".ssh/config", host_entries.render(Context("lab", answers, facts, HostFacts())))
    assert laptop.resolved("lab")["user"] == "ada" and laptop.ssh("-G", "another").code == 0


def test_an_ssh_before_8_4_and_the_users_own_choice_for_the_agent(laptop):
    laptop.program("ssh", OLD_SSH)
    laptop.write(".ssh/config", "Host own\n  HostName 127.0.0.1\nHost second\n  User x\nHost b*\n  AddKeysToAgent no\n")
    for name, wanted in (("a", "true"), ("b", "false")):
        laptop.run(
            "setup", "generic", "-y", "--name", name, "--only", "laptop", "--set=host=127.0.0.1", "--set=user=ada"
        )
        assert laptop.resolved(name)["addkeystoagent"] == wanted


def test_a_banner_does_not_change_the_diagnosis(laptop, own_host):
    own_host.sh("""echo 'Idle sessions are timed out after 30 minutes' >/etc/banner
        echo 'Banner /etc/banner' >/etc/ssh/sshd_config.d/labstrap-banner.conf; kill -HUP $(cat /run/sshd.pid)""")
    wait_for(lambda: own_host.log().count("listening") == 2, "sshd to start again")
    login = laptop.setup(own_host.add_member("key"), expect=None).results["ssh.login"]
    assert login["fault"] == "key_rejected", login


def test_the_alliances_report_for_a_nearly_empty_folder():
    usages = quotas.diskusage_report(DISKUSAGE.replace("25KB/  20TB", "0  B/  18TiB"))
    assert ("/scratch", "bytes", 0, 18 * 1024**4) in [each[:4] for each in usages]

"""The environment, and the one command that activates it in every login shell."""

import pytest
from support.needs import need
from support.packages import offer_packages

from bootstrap.facts import HostFacts, LaptopFacts, Project
from bootstrap.features import modules
from bootstrap.features.context import Context
from bootstrap.profiles import loading
from bootstrap.profiles.answers import Answers

WHICH = "sh -c 'command -v python'"


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish", "tcsh"])
def test_module_load_works_in_each_login_shell_and_prints_nothing(laptop, host, shell):
    need(shell)
    member = host.add_member(shell=f"/usr/bin/{shell}")
    path = laptop.setup(member, python="venv").results["python.env"]["path"]
    assert laptop.ssh("haas", f"module load work; {WHICH}").out == f"{path}/bin/python\n"
    silent = laptop.ssh("haas", "true")
    assert (silent.out, silent.err) == ("", "")


def test_without_lmod_there_is_a_file_to_source(laptop, own_host):
    own_host.sh("rm -r /usr/share/lmod /etc/profile.d/lmod.sh")
    member = own_host.add_member()
    run = laptop.run("setup", "haas", "--yes", *laptop.answer_flags(member, python="venv", env_name="ml"))
    assert ". ~/activate-ml.sh" in run.out
    assert laptop.ssh("haas", f". ~/activate-ml.sh; {WHICH}").out == f"{member.home}/.venvs/ml/bin/python\n"
    assert member.read(".bashrc") == member.read("/etc/skel/.bashrc")


@pytest.mark.parametrize("shell", ["bash", "fish", "tcsh"])
def test_without_lmod_the_file_sets_a_projects_variables(laptop, shell):
    need(shell)
    home, project = str(laptop.home), Project(file="pixi.toml", format="pixi", has_variables=True)
    answers = Answers(loading.load("generic"), {}, {"host": "127.0.0.1", "user": "ada", "repo": "/git/thesis"})
    facts = HostFacts(home=home, uid=1, shell=shell, lmod="", projects={f"{home}/thesis": project})
    script = next(modules.resources(Context("lab", answers, LaptopFacts(home=home, system="linux"), facts)))
    for name, value in {"GREETING": "it's  $a * `b`", "PATH": "/first:/second"}.items():
        laptop.write(f".venvs/work/.labstrap-variables/{name}", value)
    laptop.profile(f"{script.content}printenv GREETING\nprintenv PATH\n", "script")
    assert laptop.execute([shell, "script"]).out.startswith(f"it's  $a * `b`\n/first:/second:{home}/.venvs/work/bin:")


def test_a_start_up_file_that_prints_breaks_nothing_and_is_pointed_out(laptop, member):
    member.write(".bashrc", "echo hello\nprintf 'no newline'\necho complaint >&2\n")
    run = laptop.setup_with_share(member, python="venv")
    assert run.having("warning") == {"ssh.startup"}
    assert "hello" in run.results["ssh.startup"]["detail"]


def test_a_start_up_file_that_hides_the_module_is_caught_by_the_proof(laptop, member):
    laptop.setup(member, python="venv")
    member.sh("echo MODULEPATH=/nowhere >>.profile")
    assert laptop.check(expect=1).having("drift") == {"modules.activation"}


def test_packages_a_failure_holds_back_only_what_needs_it(laptop, member):
    offer_packages(member, alpha="1.0", beta="2.0")
    failed = laptop.setup_with_share(member, python="venv", packages="alpha, nonesuch", git_name="Ada", expect=1)
    assert failed.having("drift") == {"python.env"}
    assert failed.results["python.env"]["cause"] == "failed" and "nonesuch" in failed.results["python.env"]["detail"]
    assert failed.results["modules.modulefile"]["blocked_by"] == "python.env"
    assert failed.results["git.name"]["status"] == "ok"

    path = laptop.repair("--set", "packages=alpha>=1,<2").results["python.env"]["path"]
    member.sh(f"{path}/bin/pip install -q beta")
    laptop.check()
    offer_packages(member, alpha="2.1")
    member.sh(f"{path}/bin/pip install -qU alpha")
    assert "alpha is 2.1" in laptop.check(expect=1).results["python.env"]["detail"]
    laptop.repair()
    assert member.sh(f"{path}/bin/pip freeze") == "alpha==1.0\nbeta==2.0\n"


def test_a_host_without_python_gets_its_files_through_sh(laptop, own_host):
    own_host.sh("rm /usr/bin/python3*; rm -f /usr/local/bin/python3*")
    member = own_host.add_member()
    run = laptop.setup_with_share(member, python="venv", git_name="Ada", caches="", private_python="no", expect=4)
    assert run.having("waiting") == {"python.env"}
    assert member.file(member.folder).group == "lab"
    assert member.sh("git config user.name") == "Ada\n"
    laptop.json("remove", "haas", "--yes")
    assert member.read(".bashrc") == member.read("/etc/skel/.bashrc")
    assert not member.file(member.folder).exists

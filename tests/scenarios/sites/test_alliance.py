"""The Alliance, against real sshd, Lmod, Slurm and virtualenv."""

import json

import pytest
from support.cluster import DISKUSAGE
from support.packages import add_wheel
from support.terminal import Terminal

from bootstrap.profiles import loading

CLUSTERS = list(loading.load("alliance").profile.clusters)


def setup(laptop, member, cluster="fir", expect=0, **answers):
    return laptop.setup(member, "alliance", expect=expect, cluster=cluster, **({"python_version": "3.11"} | answers))


def test_the_whole_life_with_a_second_factor(laptop, cluster):
    member = cluster.add_user("totp")
    member.authorize(laptop.make_key())
    laptop.install_editor()
    add_wheel(cluster.folder / "share/wheelhouse", "torchlet", "2.5+computecanada")
    # The site suggests this, and sbatch lets it beat a script's own line.
    member.sh("echo export SBATCH_ACCOUNT=def-other >>.profile")
    answers = {"python": "venv", "packages": "torchlet==2.5, sitenumpy>=2", "modules": "scipy-stack", "vscode": "yes"}

    run = setup(laptop, member, email="ada@example.org", **answers)

    assert {each["status"] for each in run.results.values()} == {"ok"}, run
    folder = member.file(f"/mnt/project/def-pi/{member.name}")
    assert (folder.group, folder.mode) == ("def-pi", 0o2750)
    environment = run.results["python.env"]["path"]
    assert "virtualenv" in member.read(f"{environment}/pyvenv.cfg")
    assert member.read(".asked-avail_wheels").split() == ["torchlet", "sitenumpy"]
    assert json.loads(member.read(".vscode-server/data/Machine/settings.json"))["files.watcherExclude"]["/**"] is True
    assert "search.maxThreads" not in (laptop.home / ".config/Code/User/settings.json").read_text()
    node = laptop.resolved("fc10101")
    assert (node["proxyjump"], node["user"]) == ("alliance-fir", member.name)
    assert not any("proxyjump" in laptop.resolved(other) for other in ("fcuk", "fc1.example.org"))

    job = json.loads(laptop.json("job", "alliance-fir", "--test", "--gpus", "1").out)["job"]
    assert (job["node"], job["environment"], bool(job["gpus"])) == ("test-login", environment, True)
    assert job["gpu_model"] == "NVIDIA H100 80GB HBM3"
    code = "import os, torchlet; print(os.environ['SITE_PYTHON'], os.environ['SLURM_JOB_ACCOUNT'], '$HOME')"
    run = laptop.run("job", "alliance-fir", "--format", "json", "--", "python", "-c", code)
    job = json.loads(run.out)["job"]
    assert "SBATCH_ACCOUNT=def-other" in run.err
    member.sh(f"timeout 60 sh -c 'until [ -s {job['output']} ]; do sleep 0.2; done'")
    assert member.read(job["output"]) == "flat def-pi $HOME\n"
    assert "--mail-user=ada@example.org" in member.read("jobs/alliance-fir/gpu.sbatch")

    member.sh(
        f"rm -r {environment}/lib/*/site-packages/torchlet* jobs/alliance-fir/gpu.sbatch; chmod g-s {folder.path}"
    )
    member.sh("echo 'my own command' >>jobs/alliance-fir/cpu.sbatch")
    assert laptop.check(expect=1).having("drift") == {"python.env", "jobs.gpu", "home.directory"}
    laptop.repair(name="alliance-fir")
    laptop.run("remove", "alliance-fir", "--yes")
    assert member.file("jobs/alliance-fir").listdir() == ["cpu.sbatch"]
    assert not member.file(".vscode-server").exists
    assert member.logins() == ["keyboard-interactive/pam"]


def test_every_cluster_side_by_side_with_scripts_that_slurm_accepts(laptop, cluster):
    member = cluster.add_user()
    cluster.sh(
        f"groupadd -f aip-pi; install -d -m 2770 -g aip-pi /mnt/project/aip-pi; usermod -aG aip-pi {member.name}"
    )
    member.sh("ln -s /mnt/project/aip-pi projects/")
    member.authorize(laptop.make_key())
    for name in CLUSTERS:
        setup(laptop, member, name, skip="storage")
    assert len(CLUSTERS) == 8
    scripts = member.sh("ls jobs/*/*").split()
    assert len(scripts) == 16
    for script in scripts:
        member.sh(f"sbatch --test-only {script}")
    expected = {
        "narval": ["--gpus-per-node=a100:1", "--account=def-pi"],
        "tamia": ["--gpus-per-node=h100:4", "--account=aip-pi"],
        "vulcan": ["--gpus-per-node=l40s:1"],
        "trillium": ["--gpus-per-node=1"],
    }
    for name, options in expected.items():
        assert all(f"#SBATCH {option}\n" in member.read(f"jobs/alliance-{name}/gpu.sbatch") for option in options)
    assert "--mem" not in member.read("jobs/alliance-trillium/gpu.sbatch")
    assert "--cpus-per-task=192\n" in member.read("jobs/alliance-trillium/cpu.sbatch")
    assert len(member.logins()) == 1

    for name, flags, cause in [
        ("fir", ["--time", "8d"], "at most 7d"),
        ("fir", ["--time", "8:30"], "minutes to Slurm"),
        ("narval", ["--time", "1m"], "at least 5m"),
        ("trillium", ["--time", "25h"], "at most 24h"),
        ("trillium", ["--time", "10m"], "at least 15m"),
        ("trillium", ["--gpus", "2"], "1 GPU, or for a multiple of 4"),
        ("trillium", ["--mem", "8G"], "--mem is not allowed"),
        ("tamia", ["--gpus", "1"], "a multiple of 4"),
    ]:
        assert cause in laptop.run("job", f"alliance-{name}", *flags, "--", "true", expect=2).err
    assert "--nodes=2\n" in laptop.run("job", "alliance-trillium", "--gpus", "8", "--print", "--", "true").out
    assert member.sh(f"squeue -h -t all -u {member.name}") == "", "nothing is submitted unasked"
    run = laptop.run("job", "alliance-trillium", "--", "true")
    assert f"/mnt/scratch/users/{member.name}/" in run.out and "whole node of 192 cores" in run.err
    laptop.run("job", "alliance-trillium", "--test")
    assert member.sh(f"squeue -h -t all -u {member.name} -n labstrap-test -o %P") == "debug\n"

    laptop.install_editor()
    assert "only scratch can be written to" in laptop.run("code", "alliance-trillium", "--wait", "0", expect=None).err
    member.sh(f"scancel -u {member.name}; rm -r links")
    unlinked = laptop.repair(name="alliance-trillium", expect=4).results["home.directory"]
    assert "trisetup" in unlinked["next"] and "Send this" not in unlinked["next"]


def test_before_any_login_the_steps_are_shown_with_the_key_and_resume(laptop, cluster):
    member = cluster.add_user("key")
    flags = laptop.answer_flags(member, cluster="trillium", email="", repo="", python_version="3.11")
    terminal = Terminal(laptop, "setup", "alliance", *flags)
    terminal.answer("Go ahead?")
    terminal.answer("Enter passphrase")
    terminal.answer("same passphrase")
    terminal.sees("How far are you?")
    public_key = (laptop.home / ".ssh/id_ed25519.pub").read_text().strip()
    for shown in (public_key.split()[1], "ssh_authorized_keys", "up to an hour", "Duo", "sponsor"):
        assert shown in terminal.text
    terminal.choose("Not yet")
    terminal.answer("Tick what is done", " ")
    assert terminal.exit_code() == 4
    assert member.connections() == 0
    waiting = laptop.check("--only", "laptop", expect=4).having("waiting")
    assert waiting == {"steps.sponsor", "steps.duo", "steps.access", "steps.key"}

    member.authorize(public_key)
    assert not laptop.repair(name="alliance-trillium").having("waiting")


def test_a_password_does_where_the_cluster_allows_and_the_upload_stays_recommended(laptop, cluster):
    member = cluster.add_user()
    assert setup(laptop, member).having("warning") == {"steps.key"}
    assert member.logins() == ["password"]
    assert not laptop.repair("--set", "done=key", name="alliance-fir").having("warning")


def test_a_published_fingerprint_is_enforced_for_the_sites_own_host_name(laptop, cluster):
    assert all(len(keys) == 2 for keys in loading.load("alliance").profile.host_keys.values())
    member = cluster.add_user()
    for fingerprint, code in (("SHA256:" + "A" * 43, 4), (cluster.fingerprint, 0)):
        laptop.profile(f"extends: alliance\nhost_keys: {{127.0.0.1: ['{fingerprint}']}}\n")
        laptop.setup(member, "lab.yml", cluster="fir", host_key=None, expect=code)
    assert member.logins() == ["password"]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("python=conda", "half of your file quota"),
        ("cluster=graham", "nibi"),
        ("cluster=Béluga", "rorqual"),
        ("user=abc-123", "CCI"),
    ],
)
def test_what_the_site_rules_out_is_refused_with_its_reason(laptop, answer, cause):
    flags = ["--set", "cluster=fir", "--set", "user=ada", "--set", "host=127.0.0.1", "--only", "laptop"]
    assert cause in laptop.run("setup", "alliance", "--yes", *flags, "--set", answer, expect=2).err
    assert laptop.snapshot(state=True) == {}


def test_a_package_missing_from_the_wheelhouse_is_not_fetched_elsewhere(laptop, cluster):
    run = setup(laptop, cluster.add_user(), python="venv", packages="nonesuch", expect=4)
    assert "wheelhouse has no nonesuch" in run.results["python.env"]["detail"]


def test_with_no_allocation_yet_it_waits(laptop, cluster):
    assert setup(laptop, cluster.add_user(project=""), expect=4).having("waiting") == {"jobs.account"}


def test_storage_is_watched_and_never_touched(laptop, cluster):
    member = cluster.add_user()
    member.authorize(laptop.make_key())
    laptop.install_editor()
    doomed = f"/mnt/scratch/users/{member.name}/old.ckpt"
    laptop.profile("extends: alliance\nclusters: {fir: {storage: {purge: {list_file: '/mnt/scratch/{{ user }}'}}}}")
    laptop.setup(member, "lab.yml", cluster="fir", vscode="yes", python_version="3.11")
    folder = f"/mnt/project/def-pi/{member.name}"
    member.sh(f"echo x >{doomed}; touch -d 2020-01-01 {doomed}; setfacl -d -m g::- {folder}")
    member.sh(f"mkdir data; touch data/a; mv data {folder}")
    cluster.sh(f"echo {doomed} >/mnt/scratch/{member.name}")
    member.write(".says-diskusage_report", DISKUSAGE.replace(" 61K/ 500K", "499K/ 500K"))
    before = member.sh(f"stat -c '%x %y %z %G %a' {doomed} {folder}/data/a")

    run = laptop.repair(name="lab-fir")

    assert run.having("warning") == {"storage.purge", "storage.group", "storage.quota", "vscode.room"}
    assert doomed in run.results["storage.purge"]["detail"]
    assert "15,000 files" in run.results["vscode.room"]["detail"]
    assert member.sh(f"stat -c '%x %y %z %G %a' {doomed} {folder}/data/a") == before
    member.sh("\n".join(run.results["storage.group"]["next"].splitlines()[1:]))
    moved = laptop.repair("--set", f"vscode_server={folder}", name="lab-fir")
    assert moved.having("warning") == {"storage.purge", "storage.quota"}
    settings = json.loads((laptop.home / ".config/Code/User/settings.json").read_text())
    assert settings["remote.SSH.serverInstallPath"] == {"lab-fir": folder, "lab-fir.job": folder}

    full = laptop.repair("--set", "python=venv", "--set", "envs=~/envs", name="lab-fir", expect=4)
    assert "/home has room for 1,000 files" in full.results["python.env"]["detail"]
    purged = laptop.repair("--set", f"envs=/mnt/scratch/users/{member.name}", name="lab-fir", expect=4)
    assert "purge" in purged.results["python.env"]["detail"]
    assert not member.file("envs").exists

    venv = f"/mnt/scratch/users/{member.name}/thesis/.venv"
    member.sh(f"mkdir -p {venv}/lib; touch {venv}/pyvenv.cfg {venv}/lib/old.py")
    cluster.sh(f"echo {venv}/lib/old.py >>/mnt/scratch/{member.name}")
    found = laptop.repair("--set", "python=none", name="lab-fir").results["storage.purge"]["findings"]
    assert found[1]["detail"] == f"the purge will break the Python environment {venv}"

    unread = f"{'/scratch/alice':>40} {'Unable to retrieve quota':>60}\n--\n"
    member.write(".says-diskusage_report", DISKUSAGE.replace("--\n", unread))
    partly = laptop.repair("--set", "python=none", name="lab-fir").results["storage.quota"]
    assert partly["status"] == "warning" and "/scratch/alice" in partly["detail"] and len(partly["usage"]) == 8
    member.write(".says-diskusage_report", "Lustre is down for maintenance")
    assert laptop.repair("--set", "python=none", name="lab-fir", expect=3).having("unknown") == {"storage.quota"}

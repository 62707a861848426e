"""The examples that were written from other labs' guides, on real services.

Each keeps its example's keys, and is given addresses on this machine.
"""

import json
import re
import shlex
import signal
import zipfile

import pytest
from support import application, packages, tools
from support.cluster import GridCluster
from support.host import HOMES
from support.needs import ROOT, need, wait_for

from bootstrap import schedulers
from bootstrap.facts import HostFacts, LaptopFacts
from bootstrap.features.context import Context
from bootstrap.profiles import loading
from bootstrap.profiles.answers import Answers
from bootstrap.schedulers.request import Commands, Request

EXAMPLES = ROOT / "examples"
# As Princeton's own guides show it, with Della's name.
CHECKQUOTA = """          Storage/size quota filesystem report for user: ada
Filesystem               Mount                 Used   Limit  MaxLim Comment
Della home               /home                9.1GB   9.3GB    10GB
Della scratch            /scratch                 0       0       0

          Storage number of files used report for user: ada
Filesystem               Mount                 Used   Limit  MaxLim Comment
Della home               /home                80.5K    975K    1.0M
"""
# A stand-in for Miniforge's installer, which is called with -b -u -p FOLDER.
MINIFORGE = 'python3 -m venv "$4"\n'
OWN_SCRIPT = """#!/bin/bash -l
#$ -l h_rt=0:10:0
#$ -l mem=2G
#$ -l tmpfs=1G
#$ -N analysis
#$ -wd /home/<your_UCL_id>/Scratch
qstat -j "$JOB_ID" | grep -e ^job_name -e 'hard resource'
"""


def scheduler(example, request, **given):
    answers = Answers(loading.load(str(EXAMPLES / f"{example}.yml")), {}, {"user": "ada"} | given)
    return schedulers.of(Context(example, answers, LaptopFacts(home="/h", system="linux"), HostFacts()), request)


def check_and_remove(laptop, member, name, bashrc):
    assert {each["status"] for each in laptop.check(name).results.values()} == {"ok"}
    laptop.json("remove", name, "--yes")
    assert member.read(".bashrc") == bashrc and not member.sh("ls -d jobs modulefiles 2>/dev/null || :")
    assert not list(laptop.home.glob(".ssh/labstrap/*.conf"))


@pytest.fixture
def grid():
    started = GridCluster()
    yield started
    started.destroy()


def test_grid_engine_with_tcl_modules(laptop, grid):
    member = grid.add_member()
    bashrc, clone = member.read(".bashrc"), "Scratch/myriad-python-analysis-example"
    member.sh("mkdir Scratch")
    packages.offer_packages(member)
    with zipfile.ZipFile(grid.share / "data.zip", "w") as archive:
        archive.writestr("data/a.csv", "1,2\n")
    repo = packages.make_repository(member, **{"requirements.txt": "labtools\n"})
    laptop.profile(
        json.dumps({"name": "myriad", "extends": f"{EXAMPLES}/myriad.yml", "services": application.SERVICES})
    )
    laptop.setup(member, "lab.yml", python=None, repo=repo, data="file:///mnt/data.zip")
    assert member.read(f"{clone}/data/a.csv") == "1,2\n"
    assert json.loads(laptop.json("job", "myriad", "--test", "--gpus", "1").out)["job"]["imported"] == ["labtools"]
    assert member.sh("qsub -terse jobs/myriad/cpu.qsub").strip().isdigit()

    train = "import labtools, os; open('result', 'w').write(os.environ['SITE_PYTHON'] + ' ' + os.environ['NSLOTS'])"
    folder = laptop.project("thesis", {"requirements.txt": "labtools\n", "train.py": train, "own.sh": OWN_SCRIPT})

    def do(command, *arguments, expect=0, **settings):
        return laptop.run(command, "myriad", *arguments, cwd=folder, expect=expect, **settings)

    def states():
        return {job["id"]: job["state"] for job in json.loads(do("queue", "--format", "json").out)["jobs"]}

    do("run", "--cpus", "2", "--", "python", "train.py")
    do("pull", "result")
    assert (folder / "result").read_text() == "3.11 2"
    own = do("run", "--script", "own.sh")
    assert all(each in own.out for each in ("analysis", "h_rt=600", "mem=2G", "tmpfs=1G")) and "left out -wd" in own.err
    assert "task 2" in do("run", "--array", "1-2", "--", "sh", "-c", "exit $((LABSTRAP_TASK_ID - 1))", expect=1).err
    assert "no suitable queues" in do("run", "--gpus", "3", "--", "true", expect=1).err
    assert "how to ask Grid Engine for --nodes" in do("run", "--nodes", "2", "--", "true", expect=2).err

    jobs = [
        json.loads(
            do("run", "-d", "--format", "json", "--gpus", "2", "--", "sh", "-c", "echo a >early; echo on; sleep 99").out
        )
        for _ in range(2)
    ]
    first, second = (each["jobs"][0]["id"] for each in jobs)
    wait_for(lambda: "on" in do("logs", first).out, "the job")
    assert (states()[first], states()[second]) == ("running", "waiting")
    grid.sh(f"qmod -sj {first}")
    wait_for(lambda: re.search(r" s +\d", member.sh("qstat")), "it to be suspended")
    wait_for(lambda: "T" in member.sh("ps -o stat= -C sleep"), "it to stand still", 90)
    grid.sh(f"qmod -usj {first}")
    assert states()[first] == "running" and member.sh("pgrep -fx 'sleep 99'"), "a suspension is no end"
    for each in (second, first):
        do("cancel", each)
    wait_for(lambda: not member.sh("qstat"), "the jobs to end")
    assert (states()[first], states()[second]) == ("cancelled", "cancelled")
    do("pull", "early")
    by_hand = member.sh("cd $(find Scratch -path '*/synced/thesis'); echo true | qsub -terse -h -cwd").strip()
    laptop.project("thesis", {"new.py": ""})
    assert f"still used by job {by_hand}" in do("sync").text
    member.sh(f"qdel {by_hand}")
    assert re.search(
        r"job \d+ \S+/project-thesis",
        do("shell", stdin=None, input="echo job $JOB_ID $VIRTUAL_ENV; exit 5", expect=5).out,
    )
    serving, variable = application.start(laptop, "myriad", "--cpus", "2")
    assert variable("NSLOTS") == "2" and variable("JOB_ID") in member.sh("qstat")
    serving.send_signal(signal.SIGINT)
    assert serving.wait() == 130
    wait_for(lambda: not member.sh("qstat"), "the service's job to end")
    check_and_remove(laptop, member, "myriad", bashrc)

    laptop.setup(member, "generic")
    assert "#$ -l mem_free=" in member.read("jobs/generic/cpu.qsub"), "with no profile, it is found"
    assert "ran on grid-login" in laptop.run("job", "generic", "--test", "--mem", "10M").out


def test_a_container_as_the_environment(laptop, cluster):
    need("mkfs.ext3")
    member, apptainer = cluster.add_user(), tools.prefix("apptainer", "apptainer")
    bashrc, public = member.read(".bashrc"), f"{member.home}/public"
    packages.offer_packages(member)
    # The image is tiny, since it borrows the host's /usr. Its layers need FUSE, which a cluster's users may open.
    fuse2fs = tools.debian_packages("fuse2fs", "fuse2fs", "libfuse2")
    cluster.sh(f"""mknod -m 666 /run/fuse c 10 229; mount --bind /run/fuse /dev/fuse
        for each in {fuse2fs}/*.deb; do dpkg-deb --fsys-tarfile $each | tar -xC / --keep-directory-symlink; done""")
    member.write(
        ".profile", f'export PATH="/usr/bin:{apptainer}/bin" APPTAINER_BIND=/usr,/mnt/wheels,/etc/alternatives\n'
    )
    member.sh("echo export PIP_FIND_LINKS=/mnt/wheels >>.profile")
    member.write("miniforge.sh", MINIFORGE)
    member.sh(f"""PATH=$PATH:{apptainer}/bin; mkdir -p root/etc root/usr root/mnt/wheels public/overlay-fs-ext3
        for each in bin lib lib64; do ln -s usr/$each root/$each; done; touch root/etc/passwd root/etc/group
        echo inside >root/stamp; apptainer --silent build image.sif root
        cd public/overlay-fs-ext3; apptainer --silent overlay create --size 64 overlay-50G-10M.ext3; gzip -1 *""")
    answers = {"public": public, "sif": f"{member.home}/image.sif", "miniforge": f"file://{member.home}/miniforge.sh"}
    laptop.setup(member, EXAMPLES / "greene.yml", python=None, jump="none", library="labtools", **answers)

    assert "in the environment /ext3/miniforge3" in laptop.run("job", "greene", "--test", "--gpus", "1").out
    train = "import labtools, shutil; shutil.copy('/stamp', 'result')"
    folder = laptop.project("thesis", {"requirements.txt": "labtools\n", "train.py": train})
    assert "container is the environment" in laptop.run("run", "greene", "--", "python", "train.py", cwd=folder).text
    laptop.run("pull", "greene", "result", cwd=folder)
    assert (folder / "result").read_text() == "inside\n"
    typed = "cat /stamp; command -v python"
    assert "inside\n/ext3/miniforge3/bin/python" in laptop.run("shell", "greene", stdin=None, input=typed).out
    member.write("ipykernel_launcher.py", "import labtools, sys; print(sys.prefix, sys.argv[1:])")
    argv = json.loads(member.read(".local/share/jupyter/kernels/work/kernel.json"))["argv"]
    assert "/ext3/miniforge3 ['-f', '{connection_file}']" in laptop.ssh("greene", shlex.join(argv)).out
    check_and_remove(laptop, member, "greene", bashrc)


def test_bioconda_in_the_labs_folder(laptop, cluster, mirror):
    member = cluster.add_user()
    bashrc, channel = member.read(".bashrc"), f"bioconda-{member.name}"
    packages.make_channel(cluster.share / channel, "snakemake")
    template = {"cookiecutter.json": '{"name": "scg"}', "{{cookiecutter.name}}/config.yaml": "jobs: 9\n"}
    repo = packages.make_repository(member, **template)
    answers = {
        "homes": HOMES,
        "channels": f"file:///mnt/{channel}",
        "repo": repo,
        "template": repo.removeprefix("file://"),
    }
    laptop.setup(member, EXAMPLES / "scg.yml", python=None, download_mirror=mirror, **answers)

    assert member.read(".config/snakemake/scg/config.yaml") == "jobs: 9\n"
    assert member.file("projects/bhattlab_workflows/README").exists
    job = json.loads(laptop.json("job", "scg", "--test").out)["job"]
    assert "snakemake" in job["imported"] and job["environment"].startswith(member.folder)
    laptop.check()
    laptop.json("remove", "scg", "--yes")
    assert member.read(".bashrc") == bashrc and not member.file(".config/snakemake").exists


def test_plain_gpu_servers(laptop, own_host, make_bare_host, mirror):
    second = make_bare_host()
    members = [each.add_member(groups=()) for each in (own_host, second)]
    bashrc = members[0].read(".bashrc")
    for member in members:
        member.host.add_gpus()
        packages.offer_packages(member)
    keys = {"hosts": {"second": f"127.0.0.1:{second.port}"}, "host_keys": {"127.0.0.1": [second.fingerprint]}}
    laptop.profile(json.dumps({"name": "simian", "extends": str(EXAMPLES / "simian.yml")} | keys))
    run = laptop.setup(members[0], "lab.yml", python=None, download_mirror=mirror)
    assert {"python.kernel", "hosts.second.ssh.authorized_key"} <= run.changed
    assert [member.logins() for member in members] == [["password", "publickey"]] * 2

    where = "import os, sys; print(os.uname().nodename, len(os.environ['CUDA_VISIBLE_DEVICES']), sys.prefix)"
    said = laptop.run(
        "run", "simian", "--project", "none", "--gpus", "1", "--", "python", "-c", f"import ipykernel; {where}"
    )
    assert said.out.startswith("test-node 1 ") and said.out.endswith("/.conda/envs/work\n")
    laptop.repair("--set", "python=venv", name="second")
    folder = laptop.project("thesis", {"requirements.txt": "labtools\n", "train.py": f"import labtools; {where}"})
    said = laptop.run("run", "second", "--gpus", "1", "--", "python", "train.py", cwd=folder)
    assert said.out.startswith("node1 1 ") and said.out.endswith("/project-thesis\n")
    check_and_remove(laptop, members[0], "simian", bashrc)
    assert members[1].read(".bashrc") == bashrc and not members[1].file(".ssh/authorized_keys").exists


def test_a_sites_own_quota_tool(laptop, cluster):
    member = cluster.add_user()
    member.write("bin/checkquota", '#!/bin/sh\ncat "$HOME/said"\n', "755")
    member.write("said", CHECKQUOTA)
    results = laptop.setup(member, EXAMPLES / "della.yml", homes=HOMES, skip="hosts").results
    assert results["storage.space"]["status"] == "warning" and "/home is at 98%" in results["storage.space"]["detail"]
    assert "80,500 files of 975,000" in results["storage.files"]["detail"]
    member.write("said", "The service is down.\n")
    assert laptop.check(expect=3).having("unknown") == {"storage.space", "storage.files"}


def test_perlmutter_gets_its_constraint_and_its_account_for_gpus():
    cpu, gpu = (set(scheduler("perlmutter", Request("a", gpus=gpus), account="m1").options()) for gpus in (0, 4))
    assert {"--constraint=cpu", "--qos=regular", "--account=m1"} <= cpu
    assert {"--constraint=gpu", "--account=m1_g", "--gpus-per-node=4"} <= gpu and "--constraint=cpu" not in gpu


def test_the_pbs_example_writes_a_script_and_reads_a_listing():
    """No PBS has run it."""
    pbs = scheduler("pbs", Request("a", cpus=2, gpus=1, megabytes=512))
    script = pbs.script(Commands(words=["true"]))
    assert "#PBS -l select=1:ncpus=2:mem=512mb:ngpus=1\n" in script and 'cd "$PBS_O_WORKDIR"' in script
    assert pbs.read_id("4711.server\n") == "4711"
    row = "{}.server  ada  workq  train  123  1  2  512mb 01:00 {} 00:03\n"
    listed = pbs.read_queue("".join(row.format(*each) for each in enumerate("QRF")))
    assert [(each.id, each.name, each.state) for each in listed] == [
        ("0", "train", "waiting"),
        ("1", "train", "running"),
    ]

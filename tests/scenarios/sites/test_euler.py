"""Euler and Leonhard, against real sshd, Lmod and Slurm."""

import json
import signal
import subprocess

from support.needs import wait_for
from support.packages import add_wheel, make_repository


def setup(laptop, member, target="euler", expect=0, **answers):
    return laptop.setup(member, target, expect=expect, **({"python_version": "3.11.2"} | answers))


def test_the_whole_life_on_the_pinned_stack(laptop, cluster):
    member = cluster.add_user()
    for name in ("planner", "extra"):
        add_wheel(cluster.folder / "share/wheelhouse", name, "1.0")
    member.write(".config/pip/pip.conf", "[global]\nno-index = true\n")
    repo = make_repository(member, **{"requirements.txt": "# ours\nplanner>=1\n-r more.txt\n", "more.txt": "extra\n"})

    run = setup(laptop, member, "leonhard", python="venv", repo=repo, env_file="requirements.txt", gpu_type="a100")

    assert "merged into Euler" in json.loads(run.out)["notes"][0]
    assert "code that it sends" in run.err
    assert member.logins() == ["password", "publickey"]
    script = member.read("jobs/euler/gpu.sbatch")
    for line in ("--account=es_lab", "--gpus=a100:1", "--mem-per-cpu=4G", "module load eth_proxy"):
        assert line in script
    member.sh("sbatch --test-only jobs/euler/cpu.sbatch; sbatch --test-only jobs/euler/gpu.sbatch")
    assert f"in the environment {member.home}/.venvs/work" in laptop.run("job", "euler", "--test").out
    assert (
        laptop.ssh("euler", "module load work; python -c 'import planner, extra'; echo $SITE_PYTHON").out == "stack\n"
    )

    member.sh("echo --only-binary=:all: >>project/requirements.txt; rm modulefiles/work.lua")
    assert laptop.check(expect=1).having("drift") == {"python.env", "modules.modulefile"}
    assert "did not run in your environment" in laptop.run("job", "euler", "--test", expect=1).err
    laptop.repair(name="euler")
    laptop.run("remove", "euler", "--yes")
    assert not member.file("jobs").exists


def test_the_first_login_offers_no_key_that_could_hide_its_prompts(laptop, cluster):
    member = cluster.add_user()
    laptop.make_key()
    setup(laptop, member)
    log = [line for line in cluster.log().splitlines() if f" {member.name} " in line]
    prompted = next(line for line in log if "Accepted password" in line)
    port = prompted.split(" port ")[1].split()[0]
    assert any("Failed publickey" in line for line in log), "the key is tried first, without prompts"
    assert not any("publickey" in line and f"port {port}" in line for line in log)


def test_the_public_share_has_no_gpus(laptop, cluster):
    member = cluster.add_user()
    member.write(".says-my_share_info", "You are a member of the public share on Euler.\n")
    assert "jobs.gpu" not in setup(laptop, member).results
    assert "no GPU" in laptop.run("job", "euler", "--gpus", "1", "--", "true", expect=2).err
    assert "at most 48 CPUs" in laptop.run("job", "euler", "--cpus", "49", "--mem", "1G", "--", "true", expect=2).err


def test_conda_stays_off_lustre_and_nothing_goes_on_scratch(laptop):
    for python, homes, folder in [
        ("conda", "/cluster/work/lab", "~/.conda/envs"),
        ("conda", "/cluster/project/lab", "/cluster/project/lab/ada/envs"),
        ("venv", "/cluster/work/lab", "/cluster/work/lab/ada/envs"),
        ("venv", "/cluster/scratch", "~/.venvs"),
    ]:
        flags = [
            f"--set={each}" for each in ("host=127.0.0.1", "port=1", "user=ada", f"python={python}", f"homes={homes}")
        ]
        assert (
            laptop.json("setup", "euler", "--dry-run", *flags, expect=1)
            .results["python.env"]["short_path"]
            .startswith(folder)
        )


def test_old_files_on_scratch_are_a_warning(laptop, cluster):
    member = cluster.add_user()
    member.sh(f"touch /mnt/scratch/users/{member.name}/new")
    assert not setup(laptop, member).having("warning")
    member.sh(f"touch -d '12 days ago' /mnt/scratch/users/{member.name}/old")
    assert "1 scratch file(s) are near the 15-day purge" in laptop.check().results["storage.purge"]["detail"]


def test_a_test_job_that_nobody_waits_for_is_cancelled(laptop, cluster):
    member = cluster.add_user()
    setup(laptop, member, partition="stopped")
    queue = f"squeue -h -u {member.name}"
    waiting = laptop.start("job", "euler", "--test")
    wait_for(lambda: member.sh(queue), "the job")
    waiting.send_signal(signal.SIGINT)
    assert waiting.wait() == 130
    assert member.sh(queue) == ""
    assert "cancelled" in laptop.run("job", "euler", "--test", "--wait", "0", expect=3).err
    assert member.sh(queue) == ""

    waiting = laptop.start("job", "euler", "--test", stdout=subprocess.PIPE)
    wait_for(lambda: member.sh(queue), "the job")
    member.sh(f"scancel -u {member.name}")
    assert "did not run" in waiting.communicate(timeout=120)[1], "the wait ends with the job"


def test_a_lab_that_still_runs_lsf_gets_bsub_scripts(laptop, cluster):
    member = cluster.add_user()
    # A stand-in, as LSF is proprietary.
    member.write(
        "bin/bsub", '#!/bin/sh\ncat >"$HOME/submitted"; echo "Job <77> is submitted to queue <normal>."\n', "755"
    )
    setup(laptop, member, scheduler="lsf")
    assert (
        "Submitted job 77" in laptop.run("job", "euler", "--time", "8h30m", "--gpus", "1", "--", "python", "a.py").out
    )
    assert "#BSUB -W 8:30\n" in member.read("submitted") and "#BSUB -gpu num=1:" in member.read("jobs/euler/gpu.bsub")

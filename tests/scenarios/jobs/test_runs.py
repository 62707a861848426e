"""`run` and the commands around it, on a plain host and on real Slurm."""

import json
import re

import pytest
from support import application
from support.needs import SUPPORT, wait_for
from support.week import Week


@pytest.fixture
def week(laptop, member):
    laptop.setup_with_share(member)
    return Week(laptop, member, "haas")


def shell(week, script, *flags, **settings):
    return week.do("run", *flags, "--", "sh", "-ec", script, **settings)


def test_results_end_in_the_project_and_none_is_ever_deleted(week):
    project = f"{week.member.folder}/synced/thesis"
    week.edit(**{"experiments/a_py": "", "notes_txt": "mine"})
    shell(week, "mkdir -p out/deep; echo 1 >out/deep/model; echo 1 >'last run'; echo job >>notes.txt")
    assert week.member.sh(f"cd {project}; cat out/deep/model 'last run' notes.txt") == "1\n1\nminejob\n"
    assert not week.member.sh(f"find {project} -name '*.out' -o -name 'log*'"), "no log lands in the tree"

    week.do("pull", "notes.txt", "--force")
    shell(week, "cat out/deep/model; echo 2 >out/second; echo 2 >new; mv new 'last run'")
    assert week.member.sh(f"cd {project}; cat out/second 'last run'") == "2\n2\n"

    inner = week.laptop.run("run", "haas", "--", "sh", "-c", "ls; date >here", cwd=week.folder / "experiments")
    assert inner.out == "a.py\n"
    week.laptop.run("pull", "haas", "here", cwd=week.folder / "experiments")
    week.do("pull", "out")
    assert (week.folder / "experiments/here").exists()
    shell(week, "echo 3 >out/second")
    assert "Nothing to send" in week.do("sync").out, "what was pulled is not code"

    # As when its machine restarts.
    killed = week.submit("--", "sh", "-c", "echo 4 >saved; exec sleep 4321")
    wait_for(week.helpers, "it to start")
    week.member.host.sh(f"kill -9 $(pgrep -u {week.member.uid} -f 'job[.]sh|sleep 432[1]')")
    wait_for(lambda: "vanished" in week.job(killed)["reason"], "the queue to notice")
    week.laptop.run("remove", "haas", "--yes")
    assert week.member.sh(f"cd {project}; cat saved out/second") == "4\n3\n"


def test_a_lost_link_leaves_the_job_running_and_loses_no_line(week):
    running = week.start("run", "--", "python3", "train.py", "go")
    shown = running.stdout.readline() + running.stdout.readline()
    week.laptop.close_connections()
    shown, said = shown + running.stdout.read(), running.stderr.read()
    assert running.wait() == 3 and "goes on" in said

    week.laptop.env.pop("SSH_ASKPASS_REQUIRE")
    week.member.sh(f"cd {week.member.folder}/synced/thesis; mkdir data; touch data/go")
    shown += week.do("logs", *re.search(r"logs haas (.*--resume)", said)[1].split()).out
    assert shown == week.do("logs").out and shown.count("step 0\n") == 1


def test_bad_input_gets_its_cause_and_changes_nothing(week):
    week.do("sync")
    before = week.member.snapshot()
    for arguments, cause in [
        (["run"], "give a command"),
        (["run", "--partition", "gpu", "--", "true"], "no scheduler, so it takes no --partition"),
        (["run", "--env", "A B=1", "--", "true"], "KEY=VALUE"),
        (["run", "python", "train.py", "--name", "mine"], "then --, then your command"),
        (["run", "python", "train.py", "--rate", "3"], "put -- before the program's name"),
        (["run", "--time", "2", "--", "true"], "write 2h for hours, or 2m"),
        (["run", "--tasks-per-node", "2", "--", "true"], "only Slurm"),
        (["run", "--array", "5-1", "--", "true"], "--array"),
        (["run", "--script", "nonesuch.sh"], "does not exist"),
        (["run", "--sweep", "lr=1,2", "--", "echo", "{rl}"], "the command has no {lr}"),
        (["run", "--sweep", "lr=1,,2", "--", "echo", "{lr}"], "such as lr=0.1,0.01"),
        (["run", "--after", "7", "--", "true"], "you have no job 7"),
        (["show", "7", "train.py"], "train.py does not describe one job"),
        (["rerun", "7"], "you have no job 7"),
        (["cancel"], "or --all"),
        (["logs"], "you have no job on"),
        (["logs", "1; rm -r ~"], "is not the id of a job"),
        (["cancel", "7"], "you have no job 7"),
        (["shell", "--job", "7"], "you have no job 7"),
        (["pull", "../other"], "outside the project"),
        (["pull", "nonesuch"], "there is no"),
        (["push", "train.py", "../../x"], "outside the project"),
        (["push", "~/.ssh"], "holds your ssh keys"),
    ]:
        assert cause in week.do(*arguments, expect=2).text, arguments
    assert week.member.snapshot() == before
    assert "python train.py" in week.do("run", "--", "nonesuch", expect=127).err
    assert "such as requirements.txt" in week.do("run", "--", "python3", "-c", "import nonesuch", expect=1).err


def test_the_queue_of_all_setups_takes_a_session_each_and_never_prompts(laptop, host, week):
    guarded = host.add_member("totp")
    guarded.authorize((laptop.home / ".ssh/id_ed25519.pub").read_text())
    laptop.setup(guarded, "generic", "--name", "other")
    shell(week, "true", "--name", "mine")
    sessions = week.member.sessions(), guarded.sessions()
    listed = json.loads(laptop.json("queue").out)
    assert [(job["setup"], job["name"], job["state"], job["exit_code"]) for job in listed["jobs"]] == [
        ("haas", "mine", "done", 0)
    ]
    assert (week.member.sessions(), guarded.sessions()) == (sessions[0] + 1, sessions[1] + 1)

    laptop.close_connections()
    prompts, run = laptop.prompts(), laptop.json("queue", expect=3)
    assert [each["setup"] for each in json.loads(run.out)["unknown"]] == ["other"] and laptop.prompts() == prompts
    laptop.nobody_to_prompt()
    assert "labstrap login other" in laptop.run("run", "other", "--project=none", "--", "true", expect=3).err


@pytest.mark.parametrize("login_shell", ["/usr/bin/fish", "/usr/bin/tcsh"])
def test_any_login_shell_and_a_host_that_allows_one_session(laptop, own_host, login_shell):
    own_host.sh(f"sed -i '1i MaxSessions 1' {own_host.folder}/sshd_config; kill -HUP $(cat /run/sshd.pid)")
    wait_for(lambda: own_host.log().count("listening") > 1, "sshd")
    member = own_host.add_member(shell=login_shell)
    member.sh("echo 'echo Welcome!' | tee -a .profile >>.cshrc")
    laptop.setup(member)
    week = Week(laptop, member, "haas")
    assert shell(week, """echo "it's !$((1 + 1))" | tee result""").out == "it's !2\n"
    assert week.do("shell", stdin=None, input="cat result\n").out.endswith("it's !2\n")
    week.do("pull", "result")


def test_experiments_on_slurm(laptop, cluster):
    member = cluster.add_user()
    laptop.setup(member, "euler")
    script = '#!/bin/bash\r\n#SBATCH -c 3 --time=90 -J own\r\n#SBATCH -o mine.log\r\necho "$SLURM_CPUS_PER_TASK $1"\r\n'
    week = Week(laptop, member, "euler", **{"own.sh": script})

    run = week.do("run", "--script", "own.sh", "--partition", "gpu", "--option=--comment=two words", "--", "a b")
    assert run.out == "3 a b\n" and "left out -o" in run.err
    shown = cluster.sh(f"scontrol show job {week.queue()['jobs'][0]['id']}")
    assert all(each in shown for each in ("JobName=own", "TimeLimit=01:30:00", "Partition=gpu", "Comment=two words"))

    week.edit(labstrap_toml='cpus = 2\ntime = "8h"\nname = "usual"\noption = ["--comment=always"]\n')
    shown = cluster.sh(f"scontrol show job {week.submit('--time', '5m', '--', 'true')}")
    assert all(each in shown for each in ("JobName=usual", "TimeLimit=00:05:00", "CPUs/Task=2", "Comment=always"))
    assert "TimeLimit=00:07:00" in cluster.sh(f"scontrol show job {week.submit('--option=--time=7', '--', 'true')}")
    run = week.do("run", "--script", "own.sh", "--", "b")
    assert run.out == "3 b\n" and "#SBATCH lines decide its size, and not labstrap.toml" in run.err
    week.edit(labstrap_toml=None)

    tasks = shell(
        week,
        'echo $LABSTRAP_TASK_ID | tee "part$LABSTRAP_TASK_ID"; [ $LABSTRAP_TASK_ID != 2 ]',
        "--array=0-2",
        expect=1,
    )
    assert sorted(tasks.out.splitlines()) == ["[0] 0", "[1] 1", "[2] 2"]
    array = week.queue()["jobs"][-1]
    assert (array["state"], array["tasks"]) == ("failed", {"done": 2, "failed": 1})
    assert week.do("logs", f"{array['id']}_1").out == "1\n"
    assert member.sh("cat synced/thesis/part*") == "0\n1\n2\n"

    waiting = week.submit("--partition", "stopped", "--array", "1-3", "--", "true")
    week.do("cancel", f"{waiting}_2")
    assert week.job(waiting)["tasks"] == {"waiting": 2, "cancelled": 1}
    assert "partition is closed" in week.do("queue").text
    week.do("cancel", waiting)
    assert week.job(waiting)["state"] == "cancelled" and not member.sh("squeue --me -h")
    (week.folder / "guide.sh").write_text("#!/bin/sh\n#SBATCH --mail-type=ALL // for mail\ntrue\n")
    assert "'//' among the scheduler's options" in week.do("run", "--script", "guide.sh", expect=2).err
    (week.folder / "guide.sh").write_text("#!/bin/sh\n#SBATCH --account= --comment remark\necho $SLURM_JOB_ACCOUNT\n")
    assert week.do("run", "--script", "guide.sh").out == week.do("run", "--", "printenv", "SLURM_JOB_ACCOUNT").out
    assert "not accepted" in week.do("run", "--nodes", "2", "--", "true", expect=1).err, "the rig has one node"

    laptop.setup(member, "generic", scheduler="none")
    assert "scheduler=slurm" in laptop.run("run", "generic", "--", "touch", "ran", cwd=week.folder, expect=2).err
    assert "scheduler=slurm" in laptop.run("shell", "generic", expect=2).err and not member.sh("find . -name ran")


def test_no_node_is_waited_for_while_the_environment_is_not_built(laptop, cluster):
    member = cluster.add_user()
    laptop.setup(member, "generic", scheduler="slurm", python="venv")
    week = Week(laptop, member, "generic", **{"requirements.txt": "nonesuch\n"})
    assert "no job was submitted" in week.do("run", "--", "true", expect=1).err
    assert "labstrap sync generic" in week.do("shell", expect=2).err and not week.queue()["jobs"]

    purging = '#!/bin/bash\nmodule purge\n{}\necho "in $VIRTUAL_ENV"\n'
    week.edit(requirements_txt="", purge_sh=purging.format(""))
    line = week.do("run", "--script", "purge.sh").err.partition("after that one: ")[2].splitlines()[0]
    week.edit(purge_sh=purging.format(line))
    mended = week.do("run", "--script", "purge.sh")
    assert mended.out.endswith("/project-thesis\n") and "purge" not in mended.err


def test_following_asks_the_scheduler_seldom(laptop, cluster):
    member = cluster.add_user()
    member.write("bin/squeue", '#!/bin/sh\necho >>"$HOME/asked"; exec /usr/bin/squeue "$@"\n', "755")
    laptop.setup(member, "generic", scheduler="slurm")
    assert shell(Week(laptop, member, "generic"), "for n in $(seq 12); do echo $n; sleep 1; done").out.endswith("12\n")
    assert len(member.read("asked")) <= 2


def test_where_jobs_can_write_only_on_scratch(laptop, cluster):
    member = cluster.add_user()
    member.authorize(laptop.make_key())
    laptop.setup(member, "alliance", cluster="trillium", python_version="3.11")
    week = Week(laptop, member, "alliance-trillium")
    week.do("sync")
    week.do("push", "data")
    member.sh("chmod -R a-w projects/def-pi/$USER")
    assert "/mnt/scratch/users/" in shell(week, "cp data/set.csv result; pwd -P").out
    week.do("pull", "result")
    assert (week.folder / "result").read_text() == "1,2\n"

    # A stand-in for the site's debugjob, which its users give salloc's options and a command. It may split words.
    member.write("bin/debugjob", "#!/bin/sh\nexec salloc --quiet --partition=debug --time=60 $*\n", "755")
    asking = 'echo "$SLURM_JOB_PARTITION $XDG_CACHE_HOME $MPLCONFIGDIR"; pwd -P\n'
    scratch = f"/mnt/scratch/users/{member.name}"
    said = week.do("shell", stdin=None, input=asking).out
    assert said.split()[-4:] == [
        "debug",
        f"{scratch}/.cache",
        f"{scratch}/.cache/matplotlib",
        f"{scratch}/labstrap/thesis",
    ]


def test_on_lsf(laptop, member):
    for program in ("bsub", "bjobs", "bqueues", "bkill"):
        member.write(f"bin/{program}", (SUPPORT / "lsf_stand_in.py").read_text(), "755")
    profile = laptop.profile(json.dumps({"name": "generic", "services": application.SERVICES}))
    laptop.setup(member, profile, scheduler="lsf")
    week = Week(laptop, member, "generic")
    assert not week.queue()["jobs"]
    assert "labstrap shell generic" in week.do("code", "--print", "--gpus", "1", expect=2).err
    serving, variable = application.start(laptop, "generic", "--gpus", "1")
    assert variable("LSB_JOBID") == "99"
    serving.kill()
    wait_for(lambda: not member.sh(f"pgrep -u {member.uid} python3 || ls .local/state/labstrap/in-jobs"), "its end")
    assert shell(week, "cat settings.py; exit 4", "--gpus", "1", "--partition", "gpu", expect=4).out == "rate = 1\n"
    assert "#BSUB -q gpu" in member.read(".lsf-jobs/100.sh") and "-gpu num=1:" in member.read(".lsf-jobs/100.sh")
    job_id = week.submit("--", "sleep", "4321")
    wait_for(week.helpers, "it to start")
    week.do("cancel", job_id)
    wait_for(lambda: [job["state"] for job in week.queue()["jobs"]] == ["failed", "cancelled"], "the queue to say so")
    member.sh("cd synced/thesis; printf '#BSUB -J mine\\nsleep 4321' | ~/bin/bsub")
    wait_for(week.helpers, "a job by hand to start")
    week.edit(settings_py="rate = 2\n")
    assert "still used by job 102" in week.do("sync").text
    week.do("cancel", "102")


DESCRIBED = """name: lab
extends: generic
schedulers:
  own:
    directive: "#SBATCH"
    header: ["-J {{ job }}", "-o {{ output }}", "-p {{ queue }}"]
    submit: test -d . && sbatch --parsable
    id: '^(\\d+)$'
    list: squeue --me -h -o '%i %T'
    row: '^(?P<id>\\d+) (?P<state>\\w+)$'
    running: RUNNING
    cancel: scancel --user {{ user }} {{ id }}
"""


def test_a_described_scheduler_with_commands_of_its_own(laptop, cluster):
    member = cluster.add_user()
    laptop.setup(member, laptop.profile(DESCRIBED), scheduler="own")
    week = Week(laptop, member, "lab")
    assert shell(week, "echo ran").out == "ran\n" and member.file("jobs/lab/cpu.sbatch").exists
    week.do("cancel", week.submit("--partition", "stopped", "--", "true"))
    assert not member.sh("squeue --me -h")

    # As where a job gets only the files that its scheduler copies, and its output is copied back.
    apart = "unshare -Um --map-current-user --keep-caps sh -c 'mount -t tmpfs none ~/.local && exec bash'"
    member.write(
        "apart",
        f'#!/bin/sh\nscript=$(cat)\n{{ printf "%s\\n" "$script" | grep ^#; '
        f'printf "%s\\n" "{apart} <<\'END\'" "$script" END; }} | sbatch --parsable\n',
        "755",
    )
    laptop.profile(DESCRIBED.replace("sbatch --parsable", "~/apart"))
    laptop.repair(name="lab")
    assert "shares_files: no" in week.do("job", "--test", expect=1).err
    laptop.profile(DESCRIBED + "    shares_files: no\n")
    laptop.repair(name="lab")
    assert "do not see the login host's files" in week.do("run", "--", "true", expect=2).err

"""What labstrap adds to a member's own options, where no real scheduler of ours can show it."""

import subprocess

import pytest
from support.logic import site_context as context

from bootstrap import schedulers
from bootstrap.errors import Refusal
from bootstrap.schedulers.request import Commands, Request


def scheduler(site, given="", options=(), **request):
    answers = {"scheduler": site} if site in ("lsf", "sge") else {"account": "lab"}
    asked = Request("a", given=frozenset(given.split()), options=tuple(options), **request)
    return schedulers.of(context("generic" if "scheduler" in answers else site, **answers), asked)


def words(slurm):
    return [word for option in slurm.arguments() for word in option.words]


def test_on_euler_a_cards_memory_goes_beside_the_gpu():
    assert {"--gpus=1", "--gres=gpumem:20g"} <= set(words(scheduler("euler", "gpus", ["--gres=gpumem:20g"], gpus=1)))
    own = scheduler("euler", "gpus", gpus=2, script="#SBATCH --gres=gpumem:20g --gpus=1\n")
    assert "#SBATCH --gres=gpumem:20g" in own.header() and "--gpus=2" in words(own) and own.size.gpus == 2


def test_on_oasis_several_tasks_each_see_their_nodes_gpus():
    assert "--gpus-per-task=a100:2" in words(scheduler("oasis", "gpus", gpus=2))
    assert "--gpus-per-node=a100:2" in words(scheduler("oasis", "gpus tasks", gpus=2, has_task_per_gpu=True))


@pytest.mark.parametrize(
    ("written", "size", "sent"),
    [("USR1@300", {}, "B:USR1@300"), ("B:INT@9", {"nodes": 2}, "INT@9"), ("R:10", {"program": "srun"}, "R:10")],
)
def test_a_warning_is_aimed_at_the_members_program(written, size, sent):
    assert f"--signal={sent}" in words(scheduler("euler", "", [f"--signal={written}"], **size))


@pytest.mark.parametrize(
    ("given", "size", "problem"),
    [
        ("cpus tasks", {"cpus": 8, "tasks_per_node": 3}, "cannot be shared by its 3 tasks"),
        ("tasks", {"has_task_per_gpu": True}, "the job has none"),
        ("gpus nodes", {"gpus": 3, "nodes": 2}, "cannot be shared by 2 nodes"),
        ("cpus", {"cpus": 2, "script": "#SBATCH -n1\n#SBATCH hetjob\n#SBATCH -n2\n"}, "heterogeneous"),
    ],
)
def test_sizes_that_do_not_add_up_are_refused(given, size, problem):
    with pytest.raises(Refusal, match=problem):
        scheduler("euler", given, **size).require_allowed()


def test_lsf_gets_units_and_todays_gpu_option():
    lines = scheduler("lsf", "cpus memory gpus", cpus=4, megabytes=16384, gpus=1, gpu_model="A100").options()
    assert {"-R rusage[mem=16384MB/host]", "-M 16384MB", "-gpu num=1:j_exclusive=yes:gmodel=A100"} <= set(lines)


def test_an_lsf_script_keeps_its_lines_but_for_what_a_flag_decides():
    script = '#BSUB -J "fit[1-4]"\n#BSUB -n 8 -W 2:30\n#BSUB -R "rusage[mem=2GB,scratch=9] span[ptile=4]"\n'
    own = scheduler("lsf", script=script)
    assert own.header()[1:] == ["#BSUB -o a-%J.out", *script.splitlines()]
    assert own.size[:7] == ("fit", 150, 2, 1, 8, 0, 16384) and own.size.array == "1-4"
    flagged = scheduler("lsf", "memory", script=script, megabytes=512).header()
    assert '#BSUB -R "rusage[scratch=9] span[ptile=4]"' in flagged and "#BSUB -M 512MB" in flagged


def test_a_script_gets_no_default_of_a_described_scheduler():
    header = " ".join(scheduler("sge", "gpus", gpus=1, script="#$ -pe smp 4\n#$ -l gpu=2\n").header())
    assert "-pe smp 4" in header and "gpu=1" in header and not any(word in header for word in ("gpu=2", "h_rt", "mem_"))


# A stand-in for nvidia-smi, after NVIDIA's guide to MIG: a card of three instances, of which the second is at work.
DIVIDED = """#!/bin/sh
case $* in
  -L) printf '%s\\n' 'GPU 0: NVIDIA A100 (UUID: GPU-a)' '  MIG 3g.20gb     Device  0: (UUID: MIG-x)' \\
    '  MIG 2g.10gb     Device  1: (UUID: MIG-y)' '  MIG 1g.5gb      Device  2: (UUID: MIG-z)' ;;
  --query-gpu*) echo '0, GPU-a, 5000, NVIDIA A100' ;;
  --query-compute*) echo GPU-a ;;
  '') printf '%s\\n' '|  0    2   0   0  |   11MiB / 20224MiB | 42      0 |' \\
    '|  0    3   0   1  | 4000MiB /  9984MiB | 28  0 |' \\
    '|  0    9   0   2  |    3MiB /  4864MiB | 14      0 |' '|    0    3    0      58866      C   python   3990MiB |' ;;
esac
"""


def test_the_instances_of_a_divided_card_are_handed_out_singly(laptop):
    laptop.program("nvidia-smi", DIVIDED)
    direct = schedulers.of(context("haas"), Request("a", gpus=1))
    script = direct.script(Commands(words=["sh", "-c", "echo $CUDA_VISIBLE_DEVICES; read -r _"]))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    jobs = [laptop.keep(["bash", "-c", script], **pipes) for _ in range(2)]
    assert sorted(job.stdout.readline() for job in jobs) == ["MIG-x\n", "MIG-z\n"]
    assert [gpus.free for gpus in direct.read_gpus(laptop.execute(["bash", "-c", direct.gpus()]).out)] == [0, 0, 0]
    for job in jobs:
        job.communicate("\n")

"""What schedulers print, as a job's state and reason; and a member's own options against a site's limits."""

import pytest
from support.logic import site_context as context

from bootstrap import schedulers
from bootstrap.engine.job_records import Record
from bootstrap.errors import Refusal
from bootstrap.jobs import status
from bootstrap.schedulers import pod_queue
from bootstrap.schedulers.listed import Listed
from bootstrap.schedulers.request import Request


@pytest.mark.parametrize(
    ("scheduler", "row", "state", "reason", "code"),
    [
        ("slurm", "past|7|OUT_OF_MEMORY|0:125|1|n1|9|5|a|b", "failed", "out of memory", None),
        ("slurm", "past|7|CANCELLED by 1000|0:0|1|None assigned|9|5|a|b", "cancelled", "", None),
        ("slurm", "past|7|FAILED|0:9|1|n1|9|5|a|b", "failed", "", 137),
        (
            "slurm",
            "past|7|RUNNING|0:0|1|n1|9|5|a|b\nnow|7|N/A|FAILED|NonZeroExitCode|768|1|n1|1:00|N/A|a|b|",
            "failed",
            "",
            3,
        ),
        ("slurm", "now|7|N/A|PENDING|Priority|0:0|1||1:00|N/A|a|b|", "waiting", "higher priority go first", None),
        (
            "slurm",
            "now|7|N/A|PENDING|QOSMaxGRESPerUser|0:0|1||1:00|N/A|a|b|",
            "waiting",
            "all that the site allows",
            None,
        ),
        ("slurm", "now|7|N/A|PENDING|Licenses|0:0|1||1:00|N/A|a|b|", "waiting", "Slurm says: Licenses", None),
        ("lsf", "7|0|EXIT|140|TERM_RUNLIMIT: job killed|n1|-|a|b", "failed", "time limit", 140),
        ("lsf", "7|0|DONE|-|-|n1|-|a|b", "done", "", 0),
    ],
)
def test_a_batch_schedulers_row(scheduler, row, state, reason, code):
    (job,) = schedulers.of(context("generic", scheduler=scheduler)).read_queue(f"Welcome!\n{row}\n")
    assert (job.id, job.name, job.state, job.exit_code) == ("7", "a|b", state, code)
    assert reason in job.reason and bool(reason) == bool(job.reason)


def test_a_described_scheduler_that_is_misread_loses_no_job():
    scheduler = schedulers.of(context("generic", scheduler="sge"))
    assert scheduler.read_queue("job-ID state\n  7 r\n")[0].state == "waiting"
    assert "may be running" in str(scheduler.refusal("Your job is in\n@unsure\n"))


def test_free_gpus_leave_out_nodes_that_are_down_and_count_each_node_once():
    rows = ["n1|mix|gpu:a100:4(S:0-1)|gpu:a100:1(IDX:0)|"] * 2 + ["n2|drain|gpu:a100:4|gpu:a100:0(IDX:N/A)|"]
    assert schedulers.of(context("euler")).read_gpus("".join(f"gpu|{row}\n" for row in rows)) == [("a100", 3, 8)]
    assert pod_queue.read_gpus("use|1 2|n1\nuse||n1\nnode|8|H100|n1\nnode|||n2\n") == [("H100", 5, 8)]


@pytest.mark.parametrize(
    ("notes", "listed", "state", "reason"),
    [
        ({"started": "1", "exit": "0"}, "running", "done", ""),
        ({"started": "1"}, "running", "running", ""),
        ({"started": "1"}, None, "failed", "vanished"),
        ({"started": "1", "again": "yes", "exit": "143"}, "waiting", "waiting", ""),
        ({"started": "1", "ended": "3595", "again": "yes", "exit": "143"}, None, "failed", "time limit"),
    ],
)
def test_the_scheduler_and_the_jobs_own_notes_together(notes, listed, state, reason):
    task = status.of_task(Record("1", {"limit": "3600"}, notes={"": notes}), "", listed and Listed("7", listed))
    assert task.state == state and reason in task.reason


@pytest.mark.parametrize(
    ("script", "options", "objection"),
    [
        ("#!/bin/sh\n#SBATCH --time=2-0\n", [], "at most 24h"),
        ("#!/bin/sh\ntrue\n#SBATCH --time=2-0\n", [], ""),
        ("#SBATCH --time=2-0\n", ["-t", "60"], ""),
        ("", ["--tim=2-0"], "at most 24h"),
        ("", ["-t5"], "at least 15m"),
        ("", ["--gres=gpu:2"], "by the node"),
        ("", ["--mem-per-cpu=1G"], "--mem is not allowed"),
        ("#SBATCH --nodes=2 --gpus=4\n", [], "4 on each node"),
        ("#SBATCH --gpus=8 --gres=gpumem:20g\n", [], ""),
        ("", ["--wait"], "cannot pass on"),
    ],
)
def test_the_sites_limits_hold_for_ones_own_options(script, options, objection):
    scheduler = schedulers.of(
        context("alliance", cluster="trillium"), Request("a", script=script, options=tuple(options))
    )
    try:
        scheduler.require_allowed()
    except Refusal as refusal:
        assert objection and objection in refusal.problems[0]
    else:
        assert not objection

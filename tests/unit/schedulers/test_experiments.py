"""Sweeps, a job's recipe, the site's accounting, and the advice on sizes."""

import itertools
from dataclasses import replace

import pytest
from support.logic import site_context as context

from bootstrap import schedulers
from bootstrap.engine.job_records import Record
from bootstrap.errors import Refusal
from bootstrap.formats import arrays, diffs, sweeps
from bootstrap.jobs import packages, recipe, status, usage
from bootstrap.jobs.recipe import Recipe, Work
from bootstrap.jobs.status import Task
from bootstrap.jobs.usage import Asked, Used
from bootstrap.schedulers import listed
from bootstrap.schedulers.request import Awaited, Commands, Request

ASKED = Asked(seconds=8 * 3600, nodes=1, cpus=8, megabytes=32768, gpus=2)
FITTING = {"seconds": 6 * 3600, "cpus": 6.0, "megabytes": 25_000, "gpus": 2, "gpu_percent": 90}


def test_a_sweep_is_each_combination_in_the_order_of_nested_loops():
    sweep = sweeps.read(["lr = 0.1, 1e-3", r"model.layers=[1\,2],$(x),{lr}"])
    tasks = [tuple(sweeps.values_of(sweep, str(number + 1)).values()) for number in range(sweeps.size(sweep))]
    assert tasks == list(itertools.product(["0.1", "1e-3"], ["[1,2]", "$(x)", "{lr}"]))
    assert (
        sweeps.filled('{"a": {lr}} {model.layers} ${HOME}', sweeps.values_of(sweep, "3")) == '{"a": 0.1} {lr} ${HOME}'
    )


@pytest.mark.parametrize("texts", [["lr"], ["lr="], ["a b=1"], ["a=1", "a=2"], [f"{name}=1,2,3,4" for name in "abcde"]])
def test_a_sweep_that_cannot_be_meant_is_refused(texts):
    with pytest.raises(ValueError, match=r"not a name with its values|twice|at most 1,000"):
        sweeps.read(texts)


def test_failed_tasks_are_written_as_an_array():
    assert arrays.written([9, 1, 2, 3, 5, 10], 4) == "1-3,5,9-10%4"


def test_a_rerun_keeps_what_no_flag_changes():
    request = Request("a", 90, 4, 2, 8192, gpu_model="a100", given=frozenset({"gpus"}), options=("-qlong",), repeat=2)
    request = replace(request, program="x")
    slurm = context("generic", scheduler="slurm")
    size = schedulers.of(slurm, request).size
    stored = Recipe.read(Recipe.of(Work(["x", "\udcff"]), request, size).text)
    assert stored.as_request("") == request and stored.words[1] == "\udcff"
    changed = recipe.with_flags(slurm, request, Request("b", gpus=1, given=frozenset({"gpus"})))
    assert changed == replace(request, gpus=1, gpu_model="")


def test_a_reruns_flag_takes_the_place_of_an_earlier_option():
    slurm, request = context("generic", scheduler="slurm"), Request("a", options=("--mem=8G", "-a", "0-9", "--qos=x"))
    flags = Request("a", megabytes=32768, array="3", given=frozenset({"memory", "array"}))
    scheduler = schedulers.of(slurm, recipe.with_flags(slurm, request, flags))
    assert (scheduler.size.megabytes, scheduler.size.array, scheduler.request.options) == (32768, "3", ("--qos=x",))


@pytest.mark.parametrize(
    ("scheduler", "script", "warning"),
    [
        ("slurm", "#SBATCH --signal=B:SIGUSR2@90\n", ("USR2", 90)),
        ("slurm", "##SBATCH --signal=USR1@90\ntimeout --signal=KILL 60 train\n", ("", 0)),
        ("none", "#SBATCH --signal=USR1@90\n", ("", 0)),
    ],
)
def test_only_a_warning_that_will_come_counts(scheduler, script, warning):
    assert schedulers.of(context("generic", scheduler=scheduler), Request("a", script=script)).own_warning() == warning


def test_credentials_are_masked_and_a_models_tokens_are_not():
    plain = "--max_tokens=1024 --max-tokens 100000000 --tokenizer=bert-base --secret-key-file --password-stdin x"
    assert diffs.mask(plain) == plain
    for typed in ("--api-key=", "--hf-token ", "--secret-key ", "Authorization: Bearer ", "--export=ALL,WANDB_KEY="):
        assert "planted" not in diffs.mask(f"train {typed}planted123 --lr 1")
    assert all(map(diffs.SECRET_NAME.search, ("AWS_SECRET_ACCESS_KEY", "DB_PASSWD", "HF_TOKEN")))
    assert not any(map(diffs.SECRET_NAME.search, ("TOKENIZERS_PARALLELISM", "MAX_TOKENS")))


def test_one_tasks_reason_is_not_anothers():
    notes = {task: {"started": "1", "exit": "1"} for task in "12"}
    record = Record("1", {"tasks": "1 2", "ended": "failed", "why1": listed.OUT_OF_MEMORY}, notes=notes)
    assert [status.of_task(record, task, None).reason for task in "12"] == [listed.OUT_OF_MEMORY, ""]


@pytest.mark.parametrize(
    ("used", "state", "reason", "flags"),
    [
        ({}, "done", "", []),
        ({"seconds": 3000}, "done", "", ["--time 1h30m"]),
        ({"seconds": 28_000}, "done", "", ["--time 10h"]),
        ({"megabytes": 3000}, "done", "", ["--mem 4G"]),
        ({"cpus": 1.0}, "done", "", ["--cpus 2", "--mem 31G"]),
        ({"cpus": 7.9, "gpu_percent": 20}, "done", "", ["--cpus 16", "--mem 31G"]),
        ({"gpus": 1}, "done", "", ["--gpus 1"]),
        ({"gpus": None, "megabytes": None, "cpus": None}, "done", "", []),
        ({"seconds": 60, "megabytes": 100}, "failed", "its command ended with exit code 1", []),
        ({}, "failed", listed.TIME_LIMIT, ["--time 16h"]),
        ({}, "failed", listed.OUT_OF_MEMORY, ["--mem 64G"]),
    ],
)
def test_what_to_ask_for_next_time(used, state, reason, flags):
    unknown = dict.fromkeys(("exit_code", "seconds_used", "seconds_left"))
    task = Task(id="1", values={}, state=state, reason=reason, node="n1", **unknown)
    assert usage.advice(ASKED, Used(**FITTING | used), [task], 5, is_repeated=False) == flags


def test_slurms_accounting_is_read_for_one_node_over_all_rounds():
    rows = [
        "7_1|1-00:00:00|||2",
        "7_1.batch|00:01.500|12.50M|1|1",
        "7_1.0|23:59:58|1000M|8|2",
        "7_1|02:00|||2",
        "70|9:00|||1",
    ]
    found = schedulers.of(context("euler")).read_accounting("".join(f"used|{row}\n" for row in rows), "7")
    assert found == {"1": (43_260, 4000)}


def test_packages_of_each_kind():
    from_git = '{"url": "https://example.org/x", "vcs_info": {"vcs": "git", "commit_id": "abc"}}'
    found = packages.read(f"PyYAML-6.0\nmy_tool-1 {from_git}\nca-certificates-2024-h1_0\nR:data.table-1.2-3\n")
    assert {name: each.shown for name, each in found.items()} == {
        "pyyaml": "6.0",
        "my-tool": "1 at abc",
        "conda:ca-certificates": "2024 h1_0",
        "R:data.table": "1.2-3",
    }
    assert found["my-tool"].requirement("my-tool") == "my-tool @ git+https://example.org/x@abc"


def test_lsf_waits_by_its_own_dependency():
    request = Request("a", after=(Awaited("5"), Awaited("6", "2")))
    script = schedulers.of(context("generic", scheduler="lsf"), request).script(Commands(words=["true"]))
    assert "done(5) && done(6[2])" in script and "#BSUB -ti\n" in script


@pytest.mark.parametrize(
    ("scheduler", "changes", "cause"),
    [
        ("lsf", {"repeat": 1}, "--repeat does not work here"),
        ("sge", {"after": (Awaited("5"),)}, "--after does not work here"),
        ("slurm", {"after": (Awaited("5"),), "options": ("-d", "singleton")}, "your own --dependency"),
        ("slurm", {"after": (Awaited("5.west"),)}, "cluster that this one goes to"),
        ("slurm", {"repeat": 1, "script": "#SBATCH --no-requeue\n"}, "--no-requeue forbids"),
    ],
)
def test_what_a_scheduler_cannot_do_is_refused(scheduler, changes, cause):
    with pytest.raises(Refusal, match=cause):
        schedulers.of(context("generic", scheduler=scheduler), Request("a", **changes)).require_allowed()

"""A job's size against each site's rules, with no host."""

import contextlib
import re

import click
import pytest
from click.testing import CliRunner
from support.logic import site_context as context

from bootstrap import schedulers
from bootstrap.cli import sizes
from bootstrap.errors import Refusal
from bootstrap.schedulers import job_limits
from bootstrap.schedulers.request import Commands, Request, Size


@pytest.mark.parametrize(
    ("typed", "read"),
    [("0", (0, 0, "")), ("8", (8, 0, "")), ("0.5", (1, 0.5, "")), (".25", (1, 0.25, "")), ("a100:2", (2, 0, "a100"))]
    + [(each, None) for each in ("1.5", "0.0", "0.001", "-1", "nan", "4097", "", "a100", "a b:1")],
)
def test_gpus_are_whole_or_a_part_of_one(typed, read):
    seen = []
    command = click.command()(sizes.options("1h")(lambda sizes: seen.append(sizes.gpus)))
    assert CliRunner().invoke(command, ["--gpus", typed]).exit_code == (0 if read else 2)
    assert seen == ([read] if read else [])


@pytest.mark.parametrize("site", ["runai", "dsmlp", "euler", "alliance"])
def test_only_runai_gives_a_part_of_a_gpu(site):
    scheduler = schedulers.of(context(site, account="lab"), Request("a", gpus=1, gpu_fraction=0.5))
    with contextlib.nullcontext() if site == "runai" else pytest.raises(Refusal, match="only Run:AI"):
        scheduler.require_allowed()


def test_dsmlps_limits_hold_until_the_staff_have_raised_them():
    large = Request("a", minutes=24 * 60, cpus=32, gpus=2, megabytes=128 * 1024)
    assert ["limits_raised=yes" in each for each in objections(context("dsmlp"), large)] == [True] * 4
    assert not objections(context("dsmlp", limits_raised="yes"), large)


def objections(site, request):
    return job_limits.objections(site, request, schedulers.of(site, request).size)


def test_dsmlps_limits_hold_for_an_arrays_pods_together():
    assert "together" in objections(context("dsmlp"), Request("a", gpus=1, array="0-1"))[0]
    assert not objections(context("dsmlp"), Request("a", cpus=4, array="0-1"))


def test_the_everyday_gpus_count_unless_a_flag_says_otherwise():
    site = context("dsmlp", gpus="1")
    assert [asked.request(site, "a").gpus for asked in (sizes.Sizes(), sizes.Sizes(sizes.Gpus(0)))] == [1, 0]


def test_the_usual_memory_is_never_more_than_the_site_allows():
    assert not objections(context("euler"), Request("a", cpus=48))


@pytest.mark.parametrize(
    ("size", "given", "partition"),
    [
        ({}, {}, "debug"),
        ({"gpus": 1, "minutes": 5}, {}, "debug"),
        ({"gpus": 4}, {}, None),
        ({"minutes": 61}, {}, None),
        ({}, {"partition": "mine"}, "mine"),
        ({"is_test": False}, {}, None),
    ],
)
def test_on_trillium_a_test_goes_to_the_debug_partition_if_it_fits(size, given, partition):
    request = Request("a", **({"minutes": 15, "is_test": True} | size))
    script = schedulers.of(context("alliance", cluster="trillium", **given), request).script(Commands(words=["true"]))
    assert re.findall("--partition=(.*)", script) == ([partition] if partition else [])


@pytest.mark.parametrize(
    ("host", "gpus", "advice"),
    [
        ("trillium", 1, "host=trillium-gpu."),
        ("trillium-gpu", 0, "--gpus 1"),
        ("trillium", 0, ""),
        ("trillium-gpu", 1, ""),
    ],
)
def test_each_of_trilliums_login_hosts_takes_its_own_kind_of_job(host, gpus, advice):
    there = context("alliance", cluster="trillium", host=f"{host}.alliancecan.ca")
    with pytest.raises(Refusal) if advice else contextlib.nullcontext() as refusal:
        job_limits.require_right_host(there, Size("a", gpus=gpus))
    assert not advice or advice in refusal.value.next_step
    assert job_limits.smallest_test(there) == (15, int(host == "trillium-gpu"))

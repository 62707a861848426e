"""One roster gives the same accounts, sudo rules and keys by `provision` and by an exported project."""

import datetime
import random

import pytest
import yaml
from support.logic import Scene

from bootstrap.engine import observe
from bootstrap.engine.session import Observation
from bootstrap.export import machines
from bootstrap.facts import HostFacts, LaptopFacts
from bootstrap.features import members
from bootstrap.features.context import Context, Lab
from bootstrap.fleet import groups
from bootstrap.formats.member import Member
from bootstrap.profiles import loading
from bootstrap.profiles.answers import Answers
from bootstrap.resources.machine.account import Account
from bootstrap.resources.machine.member_files import MemberKeys
from bootstrap.resources.machine.roster_only import RosterOnly
from bootstrap.state.store import Fleet
from bootstrap.writer.admin.members import expanded

NAMES = ["node1", "gpu", "all"]
KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGp0ZXN0dGVzdHRlc3R0ZXN0dGVzdHRlc3R0ZXN0"


def roster(seed):
    choose = random.Random(seed).choice
    for number, user in enumerate(["admin", "a", "b", "c", "d", "e"]):
        sudo_hosts = choose([(), (), ("gpu",), ("other",)])
        yield Member(
            user=user,
            uid=2000 + number,
            groups=choose([(), ("docker",)]),
            key=choose([KEY, f"{KEY} one\n{KEY} two"]),
            shell=choose(["", "/bin/zsh", "/bin/false"]),
            sudo=bool(sudo_hosts) or choose([True, False]),
            sudo_hosts=sudo_hosts,
            expires=choose([None, "2031-02-03"]),
            status=choose(["active", "active", "left"]),
            hosts=choose([(), (), ("NODE*",), ("other",)]),
        )


def decisive(items):
    keys = [
        "kind",
        "user",
        "local",
        "uid",
        "groups",
        "grant",
        "shell",
        "expires",
        "left",
        "sudo",
        "keeps_access",
        "keys",
        "content",
    ]
    return {item["id"]: {key: item[key] for key in keys if item.get(key)} for item in items}


@pytest.mark.parametrize("accounts", ["local", "ldap"])
def test_both_make_the_same_items(accounts):
    given = {"host": "node1", "user": "admin", "group": "lab", "accounts": accounts, "roster_only": "yes", "homes": ""}
    answers, session = Answers(loading.load("haas"), {}, given), Scene([], {}).session
    for seed in range(100):
        rows = list(roster(seed))
        uids = {row.user: row.uid for row in rows}
        here, elsewhere = groups.members_on(rows, NAMES)
        lab = Lab(here, uids, {}, True, datetime.date(2026, 1, 1), elsewhere=elsewhere)
        context = Context("lab", answers, LaptopFacts(home="/h", system="linux"), HostFacts(), lab=lab)
        wanted = [each for each in members.resources(context) if isinstance(each, Account | MemberKeys | RosterOnly)]
        view = Observation(
            session, wanted, {"remote": observe.of_new_account(observe.queries_of(wanted, "remote"))}, {}
        ).view
        listed = yaml.safe_load(machines.roster(Fleet(members=rows, uids=uids)).data)
        exported = machines.members_item(context, ()) | {
            "members": listed["labstrap_members"],
            "hosts": NAMES,
            "user": "admin",
        }
        assert decisive(expanded(exported)) == decisive(each.item(view(each)) for each in wanted), seed

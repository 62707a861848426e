"""A member's whole stay: the invitation, another name, shared data, and what is left afterwards."""

import shlex

from support.admin import PROFILE, document, log_in
from support.host import HOMES


def test_an_invitation_carries_every_hosts_key(admin, make_bare_host, laptop):
    first = make_bare_host()
    second = make_bare_host(share=first.share)
    profile = f"{PROFILE}  host: 127.0.0.1\n  vscode: no\n  caches: []\nhosts: {{gpu2: '127.0.0.1:{second.port}'}}\n"
    admin.profile(text=profile)
    admin.roster({"user": "ada", "key": laptop.make_key()})
    (invitation,) = document(admin.provision(first, second))["invitations"]
    laptop.profile(profile)
    laptop.nobody_to_prompt()
    laptop.run(*shlex.split(invitation["command"])[1:], "--yes")
    assert laptop.ssh("gpu2", "hostname").out == f"{second.name}\n"


def test_a_member_is_renamed_and_leavers_data_is_handed_over(admin, make_bare_host):
    node = make_bare_host()
    ada, bob, cy, dan = ({"user": user, "key": admin.key} for user in ("ada", "bob", "cy", "dan"))
    admin.roster(ada, bob, cy, dan | {"sudo": "yes"})
    admin.provision(node)
    for user in ("ada", "cy", "dan"):
        node.sh(
            f"umask 077; echo {user} | tee notes .token .cache/kept >{HOMES}/{user}/thesis; echo '@daily :' | crontab",
            user,
        )
    uid, left = node.infra.user("dan").uid, {"status": "left"}
    renamed = dan | {"user": "daniel", "formerly": "dan"}
    admin.roster(ada | left | {"handover": "bob"}, bob, cy | left | {"handover": "Archive"}, renamed)
    assert not admin.repair().having("warning") and not admin.repair().changed

    own = f"id -u; pwd; cat notes .cache/kept {HOMES}/daniel/thesis {HOMES}/dan/thesis; crontab -l; sudo -n true"
    assert log_in(admin.laptop, node, "daniel", own).out.split() == [
        str(uid),
        "/home/daniel",
        *["dan"] * 4,
        "@daily",
        ":",
    ]
    assert log_in(admin.laptop, node, "dan", "true").code and "dan" not in node.sh("ls /etc/sudoers.d")
    received = node.sh(f"cd {HOMES}/bob/from-ada; find . -type f -user bob | sort | xargs grep .", "bob")
    assert received == f"./folder/thesis:ada\n./home-{node.name}/notes:ada\n"
    archive = f"{HOMES}/cy.archive"
    assert node.sh(f"tar -xOf {archive}/folder.tar.gz ./thesis; tar -xOf {archive}/home-* ./.token") == "cy\ncy\n"
    assert node.sh(f"stat -c %U%a {archive}; cat {HOMES}/cy/thesis {HOMES}/ada/thesis") == "cy700\ncy\nada\n"


def test_datasets_are_readable_or_reported_and_can_be_protected(admin, make_bare_host):
    node, datasets = make_bare_host(), "/mnt/lab/datasets"
    admin.roster({"user": "bob", "key": admin.key}, {"user": "dan", "key": admin.key})
    admin.provision(node)
    node.sh(f"umask 077; mkdir moved {datasets}/made; touch moved/a {datasets}/made/a; mv moved {datasets}", "dan")
    found = admin.check().results["data.datasets"]
    assert found["detail"] == f"the group vision cannot read {datasets}/moved (dan's)"
    node.sh(found["next"].partition("\n")[2], "dan")
    node.sh(f"cat {datasets}/*/a", "bob")

    found = admin.repair("--set", "protect_data=yes").results["data.datasets"]
    assert found["detail"] == f"other members can delete the files in {datasets}/made (dan's)"
    node.sh(found["next"].partition("\n")[2] + f"\numask 077; mkdir {datasets}/new; touch {datasets}/new/a", "dan")
    assert (
        len(node.sh(f"cd {datasets}; rm -rf ./* 2>/dev/null || :; cat ./*/a; ls ./*/a; mkdir own", "bob").split()) == 3
    )
    assert not admin.check().having("warning")

"""The members' board, in the terminal and on the page."""

import datetime
import shlex
from xml.etree import ElementTree

from support import browser
from support.admin import NAME, PROFILE, document, log_in


def test_the_board_is_read_from_the_machines_that_answer(admin, make_bare_host, laptop):
    node = make_bare_host()
    down, key, today = make_bare_host(share=node.share), laptop.make_key(), str(datetime.date.today())
    admin.roster(
        {"user": "ada", "key": key, "sudo": "yes", "groups": "docker"},
        {"user": "bob", "key": key, "expires": "2099-01-31"},
        {"user": "cy", "key": key, "expires": "2020-01-31"},
    )
    node.sh("dpkg --purge --force-depends acl >/dev/null")
    first = admin.provision(node, down)
    assert "with apt" in first.err and "dnf" not in first.err
    laptop.profile(PROFILE)
    laptop.json(*shlex.split(document(first)["invitations"][0]["command"])[1:], "--yes", "--set", "vscode=no")
    assert log_in(laptop, node, "bob", "head -c 5M /dev/urandom >.cache/data", "-tt").code == 0
    node.sh("""echo '2020-02-03T10:00:00.1+00:00 node1 sshd[7]: Accepted publickey for bob from ::1' >>/var/log/auth.log
        gpasswd -d ada docker""")
    down.stop()

    run = admin.laptop.check(NAME, "--members", expect=1)
    ada, bob, cy = document(run)["members"]
    assert (ada["invited"], ada["set_up"], ada["sudo"]) == (today, today, [f"127.0.0.1:{node.port}"])
    assert (bob["first_login"], bob["last_login"], bob["set_up"]) == ("2020-02-03", today, None)
    assert (bob["expires"], bob["bytes"] // 2**20, bob["sudo"]) == ("2099-01-31", 5, [])
    assert (cy["invited"], cy["first_login"], cy["hosts"]) == (today, None, [])
    shown = admin.laptop.run("check", NAME, "--members", expect=1).text
    assert f"{today} 2020-02-03 {today} - - 2099-01-31 5 MB" in shown and f"Without 127.0.0.1:{down.port}" in shown

    admin.laptop.run("check", NAME, "--output", "page.html", expect=1)
    with browser.page(admin.laptop.folder) as page:
        page.goto((admin.laptop.folder / "page.html").as_uri())
        hosts, members, board = page.locator("table").all()
        assert set("".join(members.locator("td").all_inner_texts())) == {"✓", "✗"}
        assert "5 MB" in board.locator("tbody tr").nth(1).inner_text()
        cells = dict(
            zip(
                hosts.locator("thead th").all_inner_texts()[1:],
                hosts.locator("tbody tr").nth(1).locator("td").all_inner_texts(),
                strict=True,
            )
        )
        assert (cells["gpu"], cells["motd"]) == ("-", "✓")
        card = page.locator("article").first.inner_text()
        assert "The account of ada has the access" in card and "ada is not in the group docker" in card


NVIDIA_SMI = """#!/bin/sh
case $* in
  "--query-compute-apps=gpu_uuid,pid --format=csv,noheader") echo "GPU-aaaa, $(pgrep -u bob -x sleep)" ;;
  "--query-gpu=index,uuid,utilization.gpu,memory.used,name --format=csv,noheader,nounits")
    printf '%s\\n' "0, GPU-aaaa, 97, 30000, NVIDIA L4" "1, GPU-bbbb, 0, 3, NVIDIA L4"
    echo "2, GPU-cccc, [N/A], 3, NVIDIA L4" ;;
  *) exit 2 ;;
esac
"""


def test_the_board_shows_versions_drift_and_gpus_and_findings_can_be_accepted(admin, make_bare_host, make_laptop):
    node, laptops = make_bare_host(), {"ada": make_laptop(), "bob": make_laptop()}
    admin.roster(*({"user": user, "key": laptop.make_key()} for user, laptop in laptops.items()))
    node.sh("useradd -p any-hash-will-do guest")
    changed = "resources: [{id: umask, block: ~/.bashrc, content: umask 002}]\n"
    changed += "accept: {'members.access/account:guest': For visitors., members.access: All of it.}\n"
    admin.profile(changed)
    invitations = document(admin.provision(node))["invitations"]
    for (user, laptop), invitation in zip(laptops.items(), invitations, strict=True):
        laptop.profile(PROFILE + changed * (user == "ada"))
        laptop.json(*shlex.split(invitation["command"])[1:], "--yes", "--set", "vscode=no")
    assert "1 accepted" in admin.laptop.run("check", NAME, "--strict").text

    node.sh("install -m 755 /dev/stdin /usr/bin/nvidia-smi", stdin=NVIDIA_SMI.encode())
    node.sh("""sed -i 's/umask 002/umask 077/' ~ada/.bashrc; useradd -p any-hash-will-do stranger
        mkdir -p /tmp/labstrap-gpu-1
        setpriv --reuid bob setsid sleep 300 </dev/null >/dev/null 2>&1 &
        setpriv --reuid ada setsid tail -f /dev/null 3</tmp/labstrap-gpu-1 </dev/null >/dev/null 2>&1 &""")
    run = admin.laptop.check(NAME, "--members")
    ada, bob = (member["setups"][0] for member in document(run)["members"])
    assert (ada["is_current"], ada["drift"], bob["is_current"], bob["drift"]) == (True, ["umask"], False, [])
    cards = [(card["holders"], card["is_idle"]) for card in document(run)["gpus"]]
    assert cards == [(["bob"], False), (["ada"], True), ([], False)]
    found = {each["id"]: (each["accepted"], each["new"]) for each in run.results["members.access"]["findings"]}
    assert found == {
        "members.access/account:guest": ("For visitors.", False),
        "members.access/account:stranger": (None, True),
    }
    said = admin.laptop.run("check", NAME, "--strict", "--members", expect=1).text
    assert '"members.access/account:stranger": WHY' in said and "guest" not in said and "held but idle" in said
    suite = ElementTree.fromstring(admin.laptop.run("check", NAME, "--strict", "--format", "junit", expect=1).out)
    failed = [case.get("name") for case in suite.findall("*/testcase[failure]")]
    assert failed == ["members.access", "members.access/account:stranger"]
    lines = admin.laptop.run("check", NAME, "--format", "prometheus").out.splitlines()
    assert ["account:stranger" in line for line in lines if line.startswith("labstrap_finding")] == [True]

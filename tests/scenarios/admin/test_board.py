"""The members' board, in the terminal and on the page."""

import datetime
import shlex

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

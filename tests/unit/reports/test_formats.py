"""Each report format, judged by its real consumer; and the history behind them."""

import datetime
import json
import re
import subprocess
from xml.etree import ElementTree

import pytest
from support import browser
from support.needs import need

from bootstrap.reports import page
from bootstrap.resources.base import Point
from bootstrap.results import HostSummary, Report, Result
from bootstrap.state import history

MARKUP = """<img src=x onerror="document.title='run'">&\\"""


@pytest.fixture
def drifted(local):
    resources = [
        {"file": "~/note", "content": "x", "id": MARKUP, "reason": MARKUP},
        {"directory": "~/runs", "mode": "750"},
    ]
    local.profile(
        json.dumps(
            {
                "name": "lab",
                "extends": "generic",
                "storage": {"quotas": {"home": {"tool": "df"}}},
                "resources": resources,
            }
        )
    )
    local.run("setup", "lab.yml", "--yes", "--set", "host=local", "--set", "python=none")
    (local.host_home / "note").unlink()
    return local


def test_junit_and_prometheus(drifted):
    need("promtool")
    suite = ElementTree.fromstring(drifted.run("check", "--format", "junit", expect=1).out).find("testsuite")
    assert (suite.get("failures"), suite.find("testcase[failure]").get("name")) == ("1", MARKUP)
    assert int(suite.get("tests")) == len(suite.findall("testcase")) > 1

    file = drifted.write("labstrap.prom", "old")
    before = file.stat().st_ino
    drifted.run("check", "--format", "prometheus", "--output", file, expect=1)
    judged = subprocess.run(["promtool", "check", "metrics"], input=file.read_text(), capture_output=True, text=True)
    assert (judged.returncode, judged.stdout + judged.stderr) == (0, "")
    assert 'labstrap_results{setup="lab",host="local",status="drift"} 1\n' in file.read_text()
    assert "labstrap_quota_used_ratio{" in file.read_text() and file.stat().st_ino != before


def test_the_page_in_a_browser_on_a_phone(drifted):
    drifted.run("check", "--format", "html", "--output", "report.html", expect=1)
    with browser.page(drifted.folder, width=360) as tab:
        asked = []
        tab.on("request", lambda request: asked.append(request.url))
        tab.goto(f"file://{drifted.folder}/report.html")
        assert MARKUP in tab.inner_text("article h4") and tab.locator("img").count() == 0
        assert tab.locator("article dt").all_inner_texts() == ["Wanted", "Actual", "Fix"]
        assert tab.locator(".bar").count() and len(asked) == 1 and tab.title() == "labstrap: lab"
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360
        tab.click("td.drift a")
        assert "labstrap setup lab" in tab.inner_text("article:target")


def test_two_hundred_hosts_show_the_troubled_ones_first(laptop):
    def result(number, name):
        is_wrong = number % 50 == 7 and name == "members.ada.keys"
        status, detail = ("drift", "the key is missing") if is_wrong else ("ok", "fine")
        return Result(
            setup="fleet", host=f"node{number}", id=name, place="remote", path=None, status=status, detail=detail
        )

    results = [
        result(number, name)
        for number in range(200)
        for name in ("machine.packages", "members.ada.keys", "members.bob.keys")
    ]
    report = Report(setup="fleet", results=results, hosts=[HostSummary("node0", "ok", "")])
    with browser.page(laptop.folder) as tab:
        tab.set_content(page.render([report]))
        assert tab.locator("tbody th:visible").all_inner_texts() == [
            "node7",
            "node57",
            "node107",
            "node157",
            "ada",
            "bob",
        ]
        assert tab.locator("article").count() == 1 and "196 hosts" in tab.inner_text("summary")


def test_a_report_says_what_is_new_and_what_was_mended(drifted):
    assert "[new]" in drifted.run("check", expect=1).text
    assert f"[since {datetime.date.today()}]" in drifted.run("check", expect=1).text
    (drifted.host_home / "note").write_text("x")
    assert [each["id"] for each in json.loads(drifted.check().out)["mended"]] == [MARKUP]
    assert "Mended" not in drifted.run("check").text

    file = drifted.home / ".local/state/labstrap/history/lab.json"
    stored = json.loads(file.read_text())
    file.write_text(json.dumps(stored | {"events": stored["events"][-1:] * 2000}))
    drifted.check()
    assert len(json.loads(file.read_text())["events"]) == 500
    file.write_text(newer := re.sub('"format":1', '"format":2', file.read_text()))
    assert drifted.check().having("warning") == {"history"} and file.read_text() == newer


def test_a_quota_that_fills_further_and_a_new_cause_are_news(laptop, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(laptop.home))

    def is_new(name, status, fault=None, share=0):
        points = [Point(f"{name}/home", "", level=int(share))] if share else []
        result = Result(
            setup="lab",
            host="node",
            id=name,
            place="remote",
            path=None,
            status=status,
            detail="",
            fault=fault,
            points=points,
        )
        return history.record(Report(setup="lab", results=[result]), is_whole=False).results[0].new

    assert [is_new("storage.home", "warning", share=share) for share in (0.91, 0.95, 1, 0.95)] == [
        True,
        False,
        True,
        False,
    ]
    assert [is_new("ssh.login", "unknown", fault) for fault in ("network", "host_key", "host_key", "jump_host")] == [
        False,
        True,
        False,
        False,
    ]

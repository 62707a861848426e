"""Merging the site's kubeconfig, judged by the real kubectl and a real API server."""

import json
import socket

import pytest
import yaml
from support import runai
from support.kube import token_of
from support.terminal import Terminal

from bootstrap.formats import kubeconfig

THEIRS = """\
# my clusters
apiVersion: v1
kind: Config
clusters:
  - name: home   # the one under my desk
    cluster: {server: "https://127.0.0.1:2"}

contexts:
- context:
    cluster: home
    user: me
  name: home
# who I am
users:
- name: me
  user:
    token: my-own-token
current-context: home
"""


def view(laptop):
    return json.loads(laptop.execute(["kubectl", "config", "view", "--raw", "-o", "json"]).out)


@pytest.mark.parametrize("theirs", [THEIRS, THEIRS.replace("\n", "\r\n"), "", "clusters: []\nusers: null\n# end"])
def test_entries_are_spliced_in_and_every_other_line_stays(theirs):
    entries = {
        (section, "site"): {"name": "site", body: {"a": "true"}} for section, body in kubeconfig.SECTIONS.items()
    }
    edited = kubeconfig.edited(theirs.encode(), entries)
    assert all(kubeconfig.find(yaml.safe_load(edited), *key) == entry for key, entry in entries.items())
    assert all(
        line in edited.decode().splitlines() for line in theirs.splitlines() if not line.endswith(("[]", "null"))
    )
    if "home" in theirs:
        assert kubeconfig.edited(edited, dict.fromkeys(entries)) == theirs.encode()


def test_other_clusters_and_the_current_context_stay(laptop, kube, project):
    config = laptop.write(".kube/config", THEIRS)
    before = view(laptop)

    run = runai.on_laptop(laptop, runai.answers(laptop, kube, project))

    after = view(laptop)
    assert after["current-context"] == "home" and config.stat().st_mode & 0o777 == 0o600
    assert all(before[section][0] in after[section] for section in kubeconfig.SECTIONS)
    assert f"{project.user} may work in {project.namespace}" in run.results["kube.access"]["detail"]
    assert (
        laptop.execute(["kubectl", "--context", "rcp", "get", "pvc", "-o", "name"]).out.strip().endswith("lab-scratch")
    )
    assert "my-own-token" not in run.text
    assert not runai.on_laptop(laptop, {}).changed

    laptop.execute(["kubectl", "config", "set-credentials", "me", "--token=renewed"])
    laptop.run("remove", "runai", "--yes")
    before["users"][0]["user"]["token"] = "renewed"
    assert view(laptop) == before


def test_a_login_and_reformatting_are_no_drift_but_another_server_or_authority_is(laptop, kube, project):
    runai.on_laptop(laptop, runai.answers(laptop, kube, project, logged_in=False), expect=4)
    config = ["kubectl", "config"]
    laptop.execute([*config, "set-credentials", "runai-user", f"--auth-provider-arg=id-token={project.token}"])
    assert runai.on_laptop(laptop, {}).changed == {"kube.project"}
    laptop.check("--only", "laptop")

    for change in ("--server=https://127.0.0.1:1", "--insecure-skip-tls-verify=true"):
        laptop.execute([*config, "set-cluster", "caas", change])
        assert laptop.check("--only", "laptop", expect=1).having("drift") == {"kube.config"}
        (laptop.folder / "site.yaml").unlink(missing_ok=True)
        runai.on_laptop(laptop, {})
    assert view(laptop)["users"][0]["user"]["auth-provider"]["config"]["id-token"] == project.token


def test_check_never_renews_a_token(laptop, kube, project):
    with socket.create_server(("127.0.0.1", 0)) as issuer:
        given = runai.answers(laptop, kube, project)
        source = kube.config(issuer=f"https://127.0.0.1:{issuer.getsockname()[1]}")
        source["users"][0]["user"]["auth-provider"]["config"]["id-token"] = project.token
        given["kubeconfig"].write_text(json.dumps(source))
        runai.on_laptop(laptop, given)
        tokens = [f"--auth-provider-arg={each}" for each in (f"id-token={token_of('old', 1)}", "refresh-token=r")]
        laptop.execute(["kubectl", "config", "set-credentials", "runai-user", *tokens])
        before = laptop.snapshot()

        assert laptop.check("--only", "laptop", expect=3).having("unknown") == {"kube.access"}

        issuer.setblocking(False)
        with pytest.raises(BlockingIOError):
            issuer.accept()
    assert laptop.snapshot() == before


def test_a_kubeconfig_list_and_kubectls_lock_are_honoured(laptop, kube, project):
    first, second = laptop.write("first", ""), laptop.write("second", THEIRS)
    laptop.env["KUBECONFIG"] = f"{first}::{second}"
    lock = laptop.write("first.lock", "")
    given = runai.answers(laptop, kube, project)
    assert "first.lock" in runai.on_laptop(laptop, given, expect=4).results["kube.config"]["detail"]
    assert lock.exists() and first.read_text() == ""
    lock.unlink()
    runai.on_laptop(laptop, given)
    assert view(laptop)["current-context"] == "home" and second.read_text() == THEIRS
    assert not (laptop.home / ".kube/config").exists()
    del laptop.env["KUBECONFIG"]
    laptop.check("--only", "laptop")


def test_a_differing_entry_of_the_same_name_is_asked_about(laptop, kube, project):
    config = laptop.write(".kube/config", THEIRS.replace("name: home   ", "name: caas   "), 0o600)
    before, given = config.read_text(), runai.answers(laptop, kube, project)
    assert runai.on_laptop(laptop, given, expect=4).having("waiting") == {"kube.config"}
    assert config.read_text() == before
    terminal = Terminal(laptop, "setup", "runai", "--only", "laptop")
    terminal.answer("Replace it with the site's?", "y")
    terminal.answer("Go ahead?")
    assert terminal.exit_code() == 0, terminal.text
    assert view(laptop)["clusters"][0]["cluster"]["server"] == kube.server


@pytest.mark.parametrize(
    ("broken", "line"), [("apiVersion: v1\nusers:\n- name: a\n   token: s3cret: x\n", 4), ("a: b\nclusters: 3\n", 2)]
)
def test_a_malformed_kubeconfig_is_left_untouched(laptop, kube, project, broken, line):
    config = laptop.write(".kube/config", broken)
    run = runai.on_laptop(laptop, runai.answers(laptop, kube, project), expect=4)
    assert run.having("waiting") == {"kube.config"} and f"line {line}:" in run.results["kube.config"]["detail"]
    assert config.read_text() == broken and "s3cret" not in run.text


def test_rights_and_the_volume_are_asked_of_the_api(laptop, kube):
    runai.equip(laptop, kube)
    project = kube.add_project(with_rights=False)
    run = runai.on_laptop(laptop, runai.answers(laptop, kube, project, pvc="old-name"), expect=4)
    assert run.having("waiting") == {"kube.access"} and f"add {project.user}" in run.results["kube.access"]["next"]
    kube.grant(project)
    assert runai.on_laptop(laptop, {}, expect=4).having("waiting") == {"kube.volume"}
    runai.on_laptop(laptop, {"pvc": "lab-scratch"})

"""The registry login, with real docker, a real TLS registry and a real Secret Service."""

import base64
import json
import signal
import time

import pytest
from support import runai
from support.harbor import harbor
from support.needs import need
from support.secrets import REGISTRY_PASSWORD, start_keyring
from support.terminal import Terminal

from bootstrap.facts import HostFacts, LaptopFacts
from bootstrap.resources.base import View
from bootstrap.resources.containers.client import Client
from bootstrap.resources.containers.prerequisites import HarborProject


def stored(laptop):
    return json.loads((laptop.home / ".docker/config.json").read_text())


def plain_text_on_disk(laptop):
    encoded = base64.b64encode(f"ada:{REGISTRY_PASSWORD}".encode())
    return [
        name
        for name, (_, content) in laptop.snapshot(state=True).items()
        if isinstance(content, bytes) and (encoded in content or REGISTRY_PASSWORD.encode() in content)
    ]


def test_the_password_goes_to_the_system_store_and_a_lost_login_is_noticed(laptop, given):
    start_keyring(laptop)
    other = {"other.example.org": {"auth": "b3RoZXI6cHc="}}
    laptop.write(".docker/config.json", json.dumps({"auths": other}))
    assert "LABSTRAP_REGISTRY_PASSWORD" in runai.on_laptop(laptop, given, expect=4).results["registry.login"]["detail"]
    laptop.env["LABSTRAP_REGISTRY_PASSWORD"] = "wrong"
    assert "refused the password" in runai.on_laptop(laptop, {}, expect=1).results["registry.login"]["detail"]
    laptop.env["LABSTRAP_REGISTRY_PASSWORD"] = REGISTRY_PASSWORD
    runai.on_laptop(laptop, {})
    assert stored(laptop)["credHelpers"] == {given["registry"]: "secretservice"}
    assert other.items() <= stored(laptop)["auths"].items() and not plain_text_on_disk(laptop)

    laptop.execute(["docker", "logout", given["registry"]])
    assert laptop.check("--only", "laptop", expect=1).having("drift") == {"registry.login"}
    runai.on_laptop(laptop, {})
    laptop.run("remove", "runai", "--yes")
    assert stored(laptop) == {"auths": other}
    assert given["registry"] not in laptop.execute(["docker-credential-secretservice", "list"]).out


def test_labstrap_offers_itself_as_the_store_and_docker_reads_from_it(laptop, given):
    start_keyring(laptop)
    laptop.write(".docker/config.json", '{"credsStore": "desktop"}')
    given |= {"registry_user": "robot$lab+ci"}
    unattended = runai.on_laptop(laptop, given, expect=4)
    assert unattended.having("waiting") == {"registry.store"}
    assert "docker-credential-desktop does not work" in unattended.results["registry.store"]["detail"]

    terminal = Terminal(laptop, "setup", "runai", "--only", "laptop")
    terminal.answer("keep it in your keyring?", "y")
    terminal.answer("Go ahead?")
    terminal.answer("Password of robot$lab+ci", REGISTRY_PASSWORD)
    assert terminal.exit_code() == 0 and REGISTRY_PASSWORD not in terminal.text, terminal.text

    assert stored(laptop)["credsStore"] == "desktop" and not plain_text_on_disk(laptop)
    lookup = ["secret-tool", "lookup", "service", "labstrap", "username", f"robot$lab+ci@{given['registry']}"]
    assert laptop.execute(lookup).out == REGISTRY_PASSWORD
    inspect = ["bash", "-c", f". ~/.bashrc; docker manifest inspect --insecure {given['registry']}/absent"]
    assert "no such manifest" in laptop.execute(inspect).err
    laptop.execute(["bash", "-c", f". ~/.bashrc; docker logout {given['registry']}"])
    assert "no such manifest" not in laptop.execute(inspect).err


def test_the_password_can_come_from_the_keyring(laptop, given):
    start_keyring(laptop)
    store = ["secret-tool", "store", "--label=x", "service", "labstrap", "username", f"ada@{given['registry']}"]
    laptop.execute(store, stdin=None, input=REGISTRY_PASSWORD)
    assert "registry.login" in runai.on_laptop(laptop, given).changed


@pytest.mark.parametrize(
    ("state", "cause"), [("missing", "no keyring"), ("locked", "locked"), ("frozen", "did not answer")]
)
def test_an_unusable_keyring_costs_seconds_and_never_means_plain_text(laptop, given, state, cause):
    if state != "missing":
        daemon = start_keyring(laptop, unlocked=state == "frozen")
        daemon.send_signal(signal.SIGSTOP if state == "frozen" else signal.SIGCONT)
    laptop.env["LABSTRAP_REGISTRY_PASSWORD"] = REGISTRY_PASSWORD
    began = time.monotonic()
    run = runai.on_laptop(laptop, given | {"credential_store": "labstrap"}, expect=4)
    assert time.monotonic() - began < 25
    assert (
        cause in run.results["registry.store"]["detail"]
        and "credential_store=file" in run.results["registry.store"]["next"]
    )
    assert not plain_text_on_disk(laptop)


def test_base64_on_disk_only_when_told_to(laptop, given):
    laptop.env["LABSTRAP_REGISTRY_PASSWORD"] = REGISTRY_PASSWORD
    assert "base64" in runai.on_laptop(laptop, given, expect=4).results["registry.store"]["next"]
    assert not plain_text_on_disk(laptop)
    runai.on_laptop(laptop, {"credential_store": "file"})
    assert plain_text_on_disk(laptop) == [".docker/config.json"]
    assert (laptop.home / ".docker/config.json").stat().st_mode & 0o777 == 0o600


def test_a_malformed_docker_config_is_left_untouched(laptop, given):
    config = laptop.write(".docker/config.json", '{\n  "auths": {},\n}\n')
    run = runai.on_laptop(laptop, given | {"credential_store": "file"}, expect=4)
    assert run.having("waiting") == {"registry.store"} and "line " in run.results["registry.store"]["detail"]
    assert config.read_text() == '{\n  "auths": {},\n}\n'


def test_a_stopped_daemon_and_a_harbor_project_that_is_missing_or_private_are_waiting(laptop, kube, project):
    need("docker")
    with harbor(laptop.folder) as (registry, certificate, projects):
        laptop.env |= {"SSL_CERT_FILE": str(certificate), "PATH": laptop.env["PATH"] + ":/usr/local/bin"}
        laptop.write(".docker/config.json", json.dumps({"auths": {registry: {"auth": "YTpi"}}}))
        given = runai.answers(laptop, kube, project, registry=registry, uid=1234, gid=5678)
        assert runai.on_laptop(laptop, given, expect=4).having("waiting") == {"starter.engine", "starter.project"}
        projects["lab"] = {"public": True, "members": ["a"]}
        assert runai.on_laptop(laptop, {}, expect=4).having("waiting") == {"starter.engine"}
        projects["lab"]["public"] = False
        assert "private" in laptop.check("--only", "laptop", expect=4).results["starter.project"]["detail"]
    assert laptop.check("--only", "laptop", expect=4).results["starter.project"]["status"] == "skipped"
    assert laptop.execute([laptop.home / "runai-starter/build.sh"]).code == 4


def test_what_harbor_says_of_a_project_to_a_member_and_to_a_robot(tmp_path, monkeypatch):
    with harbor(tmp_path) as (registry, certificate, projects):
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        projects |= {"open": {"public": True, "members": []}, "closed": {"public": False, "members": ["ada"]}}
        client = Client(tool="docker", config=str(tmp_path / "config.json"), registry=registry, choice="file")
        for user, name, has_secret, status, words in [
            ("ada", "open", False, "ok", "public"),
            ("ada", "closed", False, "waiting", "--set robot="),
            ("ada", "closed", True, "ok", "exists"),
            ("ada", "absent", True, "waiting", "Create the project"),
            ("bob", "closed", True, "waiting", "add you"),
            ("robot$lab+ci", "open", False, "ok", "public"),
            ("robot$lab+ci", "closed", True, "ok", "exists"),
            ("robot$lab+ci", "closed", False, "waiting", "--set robot="),
            ("robot$lab+ci", "absent", True, "waiting", "Create the project"),
            ("", "closed", True, "waiting", "docker login"),
        ]:
            login = {"auth": base64.b64encode(f"{user}:secret".encode()).decode()}
            (tmp_path / "config.json").write_text(json.dumps({"auths": {registry: login}}))
            about = {"id": "p", "place": "laptop", "reason": "", "client": client, "project": name, "may_ask": True}
            resource = HarborProject(**about, has_pull_secret=has_secret, is_robot=user.startswith("robot"))
            seen = {query: query.function(*query.arguments) for query in resource.queries()}
            found = resource.compare(View(seen, LaptopFacts(home="/", system="linux"), HostFacts(), "runai", "admin"))
            assert found.status == status and words in found.detail + found.next_step, (user, name, found)

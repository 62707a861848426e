"""A keyring that takes its time, as one does that is asking for its password."""

import json
import signal
import sys
import threading

from support import runai
from support.secrets import REGISTRY_PASSWORD, start_keyring
from support.terminal import Terminal


def test_docker_waits_for_a_person_and_an_unattended_look_does_not(laptop):
    daemon = start_keyring(laptop)
    helper = [sys.executable, "-m", "bootstrap.cli.credential_helper"]
    login = {"ServerURL": "registry.example.org", "Username": "ada", "Secret": "s3cret"}
    assert laptop.execute([*helper, "store"], stdin=None, input=json.dumps(login)).code == 0
    daemon.send_signal(signal.SIGSTOP)
    looks = []

    def look_then_unlock():
        looks.extend(laptop.execute([*helper, "list"]).out for _ in range(2))
        daemon.send_signal(signal.SIGCONT)

    threading.Thread(target=look_then_unlock).start()
    assert json.loads(laptop.execute([*helper, "get"], stdin=None, input=login["ServerURL"]).out) == login
    assert "within 4 seconds" in looks[0]


def test_setup_in_a_terminal_waits_for_the_keyring(laptop, given):
    daemon = start_keyring(laptop)
    runai.on_laptop(laptop, given | {"credential_store": "labstrap"}, expect=4)
    daemon.send_signal(signal.SIGSTOP)
    laptop.env["LABSTRAP_REGISTRY_PASSWORD"] = REGISTRY_PASSWORD
    terminal = Terminal(laptop, "setup", "runai", "--only", "laptop", "--yes")
    terminal.sees("Your keyring may be asking for its password")
    daemon.send_signal(signal.SIGCONT)
    assert terminal.exit_code() == 0, terminal.text

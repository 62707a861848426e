"""What the benchmarks share: hosts behind a slow link, the peers' commands, and a stopwatch."""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support.host import Host
from support.laptop import Laptop
from support.needs import free_port

PEERS = Path(__file__).parent.parent / ".venv/peers"
LABSTRAP = Path(sys.executable).with_name("labstrap")


@contextlib.contextmanager
def stage(count=1, make=None, round_trip=0.040, **settings):
    """A laptop, and hosts on one share whose `port` is that of the relay."""
    with contextlib.ExitStack() as stack:
        hosts = []
        for number in range(count):
            hosts.append(make() if make else Host(f"node{number}", share=hosts[0].share if hosts else None, **settings))
            stack.callback(hosts[-1].destroy)
        laptop = Laptop()
        stack.callback(laptop.destroy)
        ports = set()
        while len(ports) < count:
            ports.add(free_port())
        pairs = [f"{port}:{host.port}" for port, host in zip(ports, hosts, strict=True)]
        relaying = ["env", f"ROUND_TRIP={round_trip}", sys.executable, Path(__file__).with_name("relay.py"), *pairs]
        relay = laptop.keep(relaying, stdout=subprocess.PIPE)
        assert relay.stdout.readline() == b"ready\n"
        for port, host in zip(ports, hosts, strict=True):
            host.port = port
        yield laptop, hosts


def measure(laptop, argv, expect=0, env=None):
    """Seconds, the output, and the peak memory in MB of the largest process."""
    with tempfile.TemporaryFile("w+") as output:
        began = time.monotonic()
        process = subprocess.Popen(
            argv,
            env=laptop.env | (env or {}),
            cwd=laptop.folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.monotonic() - began, os.waitstatus_to_exitcode(status)
        output.seek(0)
        said = output.read()
    assert expect in (None, process.returncode), f"{argv} exited {process.returncode}\n{said[-3000:]}"
    return seconds, said, usage.ru_maxrss / 1024


def median(times, run):
    return statistics.median(run() for _ in range(times))


def playbook(laptop, sockets, tasks, mitogen=False):
    """The command and the variables for plain Ansible, pipelined over masters that are open."""
    hosts = {
        f"node{n}": {
            "ansible_host": "127.0.0.1",
            "ansible_port": n + 1,
            "ansible_ssh_args": f"-F /dev/null -S {socket} -oControlMaster=no -oProxyCommand=false",
        }
        for n, socket in enumerate(sockets)
    }
    inventory = {"all": {"hosts": hosts, "vars": {"ansible_python_interpreter": "/usr/bin/python3"}}}
    laptop.profile(json.dumps(inventory), "hosts.json")
    laptop.profile(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}]), "plain.yml")
    env = {
        "ANSIBLE_PIPELINING": "1",
        "ANSIBLE_FORKS": "20",
        "ANSIBLE_HOME": str(laptop.folder / "ansible"),
        "ANSIBLE_REMOTE_TMP": "/tmp",
    }
    if mitogen:
        (plugins,) = PEERS.glob("lib/*/site-packages/ansible_mitogen/plugins/strategy")
        env |= {"ANSIBLE_STRATEGY_PLUGINS": str(plugins), "ANSIBLE_STRATEGY": "mitogen_linear"}
    return [PEERS / "bin/ansible-playbook", "-i", "hosts.json", "plain.yml"], env


def times(ratio):
    return f"{ratio:.1f}x"

"""An admin's laptop, with a lab profile and a roster."""

import json
import sys

from support.host import HOMES

NAME = "vision-machines"
PROFILE = f"""format: 1
name: vision
extends: haas
answers:
  group: vision
  homes: {HOMES}
  python: none
  download_mirror: http://127.0.0.1:1
"""


class Admin:
    def __init__(self, laptop):
        self.laptop = laptop
        self.key = laptop.make_key()
        laptop.profile(PROFILE)

    def profile(self, more="", text=PROFILE):
        self.laptop.profile(text + more)

    def roster(self, *members):
        columns = list(dict.fromkeys(key for member in members for key in member))
        rows = [columns, *([str(member.get(column, "")) for column in columns] for member in members)]
        self.laptop.profile("".join(",".join(row) + "\n" for row in rows), "members.csv")

    def arguments(self, *hosts, user="root"):
        for host in hosts if user == "root" else ():
            host.let_root_in(self.key)
        keys = [word for host in hosts for word in ("--set", f"host_key={host.fingerprint}")]
        roster = ["--roster", "members.csv"] if (self.laptop.folder / "members.csv").exists() else []
        return ["provision", "lab.yml", *(host.address(user) for host in hosts), *keys, *roster, "--yes"]

    def provision(self, *hosts, user="root", flags=(), expect=0):
        return self.laptop.json(*self.arguments(*hosts, user=user), *flags, expect=expect)

    def repair(self, *flags, expect=0):
        return self.laptop.json("provision", NAME, "--yes", *flags, expect=expect)

    def check(self, expect=0):
        return self.laptop.check(NAME, expect=expect)


def document(run):
    return json.loads(run.out)


def log_in(laptop, host, user, command, *flags, password=False):
    """Plain ssh, with the laptop's key alone, or else with the password alone."""
    laptop.write("hosts", f"[127.0.0.1]:{host.port} {host.public_key}\n")
    way = "-oPreferredAuthentications=password" if password else "-oBatchMode=yes"
    options = ["-F", "/dev/null", way, f"-oUserKnownHostsFile={laptop.home}/hosts", "-oIdentitiesOnly=yes", *flags]
    key = laptop.home / ".ssh/id_ed25519"
    return laptop.execute(["ssh", *options, "-i", key, "-p", str(host.port), f"{user}@127.0.0.1", command])


def shared_connection(laptop, host, user):
    """Opens a master. Returns a function that tells whether a command still runs through it."""
    socket = f"-oControlPath={laptop.folder}/{user}-{host.port}"
    assert log_in(laptop, host, user, "true", socket, "-oControlMaster=yes", "-oControlPersist=600").code == 0
    return lambda: log_in(laptop, host, user, "echo in", socket, "-oProxyCommand=false").out == "in\n"


def play(laptop, *flags):
    """Plain Ansible, in the folder `project` to which a setup was exported."""
    ssh = f"-F /dev/null -oUserKnownHostsFile={laptop.home}/.ssh/known_hosts -i {laptop.home}/.ssh/id_ed25519"
    ssh += f" -oControlMaster=auto -oControlPersist=60 -oControlPath={laptop.folder}/play-%p"
    env = laptop.env | {"ANSIBLE_SSH_ARGS": ssh, "ANSIBLE_HOME": str(laptop.folder / "ansible")}
    argv = [sys.executable, "-m", "ansible", "playbook", "site.yml", *flags]
    done = laptop.execute(argv, cwd=laptop.folder / "project", env=env)
    assert done.code == 0, done
    return done.out

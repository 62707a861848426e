"""A throwaway home, from which the real command is run."""

import json
import os
import re
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

from support import forking
from support.host import HOMES, PASSWORD, TOTP_SECRET
from support.needs import need, new_folder, wait_for

_ASKPASS = f"""#!/bin/sh
echo "$1" >>"$(dirname "$0")/../prompts"
case $1 in
  *erification*) oathtool --totp -b {TOTP_SECRET} ;;
  *assphrase*) echo open-sesame ;;
  *) echo {PASSWORD} ;;
esac
"""
# A stand-in for an editor's command line, which cannot reach its marketplace here.
_EDITOR = """#!/bin/sh
case $1 in
  --install-extension) mkdir -p "$HOME/{folder}/extensions/$2-1.0.0" ;;
  --list-extensions) ls "$HOME/{folder}/extensions" 2>/dev/null | sed 's/-1.0.0$//' ;;
  --folder-uri) echo "$2" >>"$HOME/../opened" ;;
  *) echo "unknown option $1" >&2; exit 1 ;;
esac
"""


class Run:
    def __init__(self, done):
        self.code, self.out, self.err = done.returncode, done.stdout, done.stderr

    def __repr__(self):
        if not self.out.startswith('{\n  "format": 1,\n  "results": [\n'):
            return f"exit {self.code}\n{self.out[-1500:]}\n{self.err[-1500:]}"
        # Several hosts have results with one id.
        results = json.loads(self.out)["results"]
        notable = (each for each in results if each["status"] != "ok" and not each["blocked_by"])
        return "\n".join(
            [f"exit {self.code}", *(f"{each['id']}: {each['status']}: {each['detail']}" for each in notable)]
        )

    @property
    def text(self):
        """All that was printed, as one line."""
        return re.sub(r"\s+", " ", self.out + self.err)

    @property
    def results(self):
        return {result["id"]: result for result in json.loads(self.out)["results"]}

    def having(self, status):
        """The ids with that status, leaving out those that are only held back."""
        return {name for name, each in self.results.items() if each["status"] == status and not each["blocked_by"]}

    @property
    def changed(self):
        return {name for name, each in self.results.items() if each["changed"]}


class Laptop:
    def __init__(self, home="h"):
        need("ssh", "ssh-keygen")
        self.folder = new_folder("lsl-")
        self.home, self.bin = self.folder / home, self.folder / "bin"
        self.home.mkdir(parents=True)
        self.bin.mkdir()
        self.program("askpass", _ASKPASS)
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "DOCKER_HOST": f"unix://{self.folder}/no-daemon",
            "SSH_ASKPASS": str(self.bin / "askpass"),
            "SSH_ASKPASS_REQUIRE": "force",
        }
        self._processes = []

    def destroy(self):
        self.close_connections()
        for process in self._processes:
            process.kill()
            process.wait()
        shutil.rmtree(self.folder)

    def argv(self, *arguments):
        return [*forking.COMMAND, *map(str, arguments)]

    def execute(self, argv, **settings):
        settings = {"env": self.env, "cwd": self.folder, "stdin": subprocess.DEVNULL, "timeout": 600} | settings
        if forking.can_run(argv, settings):
            return Run(forking.run(argv, **settings))
        return Run(subprocess.run(argv, capture_output=True, text=True, start_new_session=True, **settings))

    def run(self, *arguments, expect=0, **settings):
        run = self.execute(self.argv(*arguments), **settings)
        if expect not in (None, run.code) or run.code == 70 or "Traceback" in run.err:
            pytest.fail(f"labstrap {arguments[0]} should exit {expect}: {run}")
        return run

    def opened(self):
        """The address that the editor was last started with."""
        return (self.folder / "opened").read_text().splitlines()[-1]

    def start(self, *arguments, stdout=subprocess.DEVNULL):
        process = subprocess.Popen(
            self.argv(*arguments),
            env=self.env,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stdout,
            text=True,
            start_new_session=True,
        )
        self._processes.append(process)
        return process

    def json(self, *arguments, expect=0):
        return self.run(*arguments, "--format", "json", expect=expect)

    def setup(self, member, target="haas", *flags, expect=0, **answers):
        """A first setup against a test host. Unless asked for, it leaves out the slow features."""
        return self.json("setup", target, "--yes", *flags, *self.answer_flags(member, **answers), expect=expect)

    def answer_flags(self, member, **answers):
        host = member.host
        login = {"host": "127.0.0.1", "port": host.port, "user": member.name, "host_key": host.fingerprint}
        # Port 1 answers nothing, so a download that no test expects cannot leave this machine.
        answers = login | {"python": "none", "vscode": "no", "download_mirror": "http://127.0.0.1:1"} | answers
        return [word for key, value in answers.items() if value is not None for word in ("--set", f"{key}={value}")]

    def setup_with_share(self, member, target="haas", *flags, **answers):
        return self.setup(member, target, *flags, **({"homes": HOMES, "group": "lab"} | answers))

    def setup_here(self, name):
        """Make a setup whose host is this machine."""
        answers = ("host=local", "python=none", "vscode=no", "scheduler=none")
        self.run("setup", "generic", "--name", name, "--yes", *(f"--set={each}" for each in answers))

    def repair(self, *flags, name="haas", expect=0):
        return self.json("setup", name, "--yes", *flags, expect=expect)

    def check(self, *flags, expect=0):
        return self.json("check", *flags, expect=expect)

    def ssh(self, *arguments, **settings):
        return self.execute(["ssh", "-F", self.home / ".ssh/config", *arguments], **settings)

    def resolved(self, alias):
        return dict(line.partition(" ")[::2] for line in reversed(self.ssh("-G", alias).out.splitlines()))

    def write(self, path, content, mode=0o644):
        file = self.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        file.chmod(mode)
        return file

    def profile(self, text, name="lab.yml"):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)
        return name

    def project(self, name, files):
        """A folder in the home. A text of None deletes that file."""
        for path, text in files.items():
            (self.home / name / path).unlink() if text is None else self.write(f"{name}/{path}", text)
        return self.home / name

    def sync(self, folder, *flags, name="haas", expect=0):
        return self.json("sync", name, folder, *flags, expect=expect)

    def program(self, name, script):
        (self.bin / name).write_text(script)
        (self.bin / name).chmod(0o755)

    def install_editor(self, command="code", folder=".vscode"):
        self.program(command, _EDITOR.format(folder=folder))

    def make_key(self, name="id_ed25519", kind="ed25519", passphrase=""):
        path = self.home / ".ssh" / name
        path.parent.mkdir(mode=0o700, exist_ok=True)
        subprocess.run(["ssh-keygen", "-q", "-t", kind, "-N", passphrase, "-f", path], check=True)
        return path.with_name(f"{name}.pub").read_text().strip()

    def keep(self, argv, **settings):
        """Start a process that ends with the laptop."""
        settings = {"env": self.env, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | settings
        self._processes.append(subprocess.Popen(argv, **settings))
        return self._processes[-1]

    def start_agent(self):
        socket = self.folder / "agent"
        self.keep(["ssh-agent", "-D", "-a", socket])
        wait_for(socket.exists, "the agent")
        self.env["SSH_AUTH_SOCK"] = str(socket)

    def nobody_to_prompt(self):
        del self.env["SSH_ASKPASS"], self.env["SSH_ASKPASS_REQUIRE"]

    def prompts(self):
        path = self.folder / "prompts"
        return path.read_text().splitlines() if path.exists() else []

    def sockets(self):
        entries = "".join(path.read_text() for path in self.home.glob(".ssh/labstrap/*.conf"))
        folders = [self.folder, *map(Path, re.findall(r"test -O (/tmp/labstrap-[\w-]+)", entries))]
        return [
            path for folder in folders for path in folder.rglob("*") if path.is_socket() and "/agent" not in str(path)
        ]

    def close_connections(self):
        for socket in self.sockets():
            self.execute(["ssh", "-F", os.devnull, "-S", str(socket).replace("%", "%%"), "-O", "exit", "any"])
        wait_for(lambda: not any(map(_listens, self.sockets())), "the masters to end")

    def snapshot(self, state=False):
        """Every file's mode and content, and every link's target."""
        found = {}
        for path in self.home.rglob("*"):
            name = str(path.relative_to(self.home))
            if not path.is_socket() and (state or not name.startswith(".local")):
                content = os.readlink(path) if path.is_symlink() else path.read_bytes() if path.is_file() else None
                found[name] = (stat.S_IMODE(path.lstat().st_mode), content)
        return found


def _listens(path):
    import socket

    with socket.socket(socket.AF_UNIX) as client:
        return client.connect_ex(str(path)) == 0

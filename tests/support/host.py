"""A real sshd in its own mount, UTS and PID namespaces, with accounts that exist only there."""

import itertools
import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import testinfra
from testinfra.backend.chroot import ChrootBackend

from support.needs import SYSTEM_PATH, free_port, lacking, need, need_root, new_folder, wait_for

PASSWORD = "correct-horse-battery"
TOTP_SECRET = "JBSWY3DPEHPK3PXPJBSWY3DPEH"
HOMES = "/mnt/lab/home"


class Host:
    hostname, own_shells = "127.0.0.1", 0
    # For services that cannot be kept to loopback. Only ssh then leads in, through a relay.
    has_own_network = False

    def __init__(self, name="test-node", bare=False, share=None, sshd="/usr/sbin/sshd", has_own_network=False):
        """A bare host has no lab group and nothing on its share. `share` is another host's, to mount as well."""
        need_root()
        need("sshd", "unshare", "nsenter", "oathtool", "/usr/share/lmod/lmod/init/bash")
        self.name, self.sshd = name, sshd
        self.has_own_network |= has_own_network
        self.port = free_port()
        self.folder = new_folder("lsh-")
        self.folder.chmod(0o755)
        self.bare, self.share = bare, share or self.folder / "share"
        self._uids = itertools.count(20001)
        self._start()

    def _start(self):
        log = self.folder / "sshd.log"
        log.write_text("")
        script = Path(__file__).with_name("host.sh").read_text()
        argv = ["unshare", "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", script]
        if self.has_own_network:
            need("socat", "ip")
            # Without a second address, names are not looked up.
            argv[1:] = ["--net", *argv[1:-1], f"ip link set lo up; ip address add 192.0.2.1/32 dev lo\n{script}"]
        self._process = subprocess.Popen(
            [
                *argv,
                "host.sh",
                self.folder,
                str(self.port),
                self.name,
                "" if self.bare else "lab",
                self.share,
                self.sshd,
            ],
            env={"PATH": SYSTEM_PATH},
            cwd="/",
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        wait_for(lambda: "listening" in log.read_text() or self._process.poll() is not None, "sshd")
        if self._process.poll() is not None:
            lacking(f"an isolated host cannot start here: {self._process.stderr.read().decode()}")
        self.pid = int(subprocess.check_output(["ps", "-o", "pid=", "--ppid", str(self._process.pid)]))
        self.root = Path(f"/proc/{self.pid}/root")
        if self.has_own_network:
            inside = rf"EXEC:nsenter -t {self.pid} -n socat - TCP\:127.0.0.1\:{self.port},nofork"
            self._relay = subprocess.Popen(["socat", f"TCP-LISTEN:{self.port},bind=127.0.0.1,fork,nodelay", inside])
        self.infra = testinfra.host.Host(ChrootBackend(str(self.root)))
        self.infra.backend.set_host(self.infra)
        self.sh("install -d -m 755 /mnt/lab" + ("" if self.bare else f"; install -d -m 770 -g lab {HOMES}"))

    def on_server(self, path):
        return path

    def let_root_in(self, public_key):
        self.sh(f"umask 077; mkdir -p /root/.ssh; echo {shlex.quote(public_key)} >>/root/.ssh/authorized_keys")

    def address(self, user="root"):
        return f"ssh://{user}@127.0.0.1:{self.port}"

    def stop(self):
        if self._process.returncode is not None:
            return
        if self.has_own_network:
            self._relay.kill()
            self._relay.wait()
        self._process.kill()
        self._process.wait()
        self._process.stderr.close()
        wait_for(lambda: not self.root.exists(), "the host to end")

    def destroy(self):
        self.stop()
        subprocess.run(["rm", "-rf", self.folder], check=True)

    def restart(self):
        self.stop()
        self._start()

    def reinstall(self):
        """New disks and a new host key. The share stays."""
        self.stop()
        shutil.rmtree(self.folder / "disk")
        self._start()

    def argv(self, script, user=None):
        shell = ["sh", "-ec", script]
        if user:
            shell = ["runuser", "-u", user, "--", "sh", "-ec", f"cd; {script}"]
        return [
            "nsenter",
            "-t",
            str(self.pid),
            "-m",
            "-u",
            "-p",
            "-n",
            "env",
            "-i",
            f"PATH={SYSTEM_PATH}",
            "HOME=/root",
            *shell,
        ]

    def sh(self, script, user=None, stdin=None):
        done = subprocess.run(self.argv(script, user), input=stdin or b"", capture_output=True)
        assert done.returncode == 0, f"{script}\n{done.stdout.decode()}{done.stderr.decode()}"
        return done.stdout.decode(errors="surrogateescape")

    def add_gpus(self):
        """Give it the stand-in's three cards. Test hosts share /tmp, so the cards' locks are mounts of its own."""
        stand_in = Path(__file__).with_name("nvidia_smi_stand_in.sh").read_bytes()
        self.sh("install -m 755 /dev/stdin /usr/bin/nvidia-smi", stdin=stand_in)
        for lock in (f"/tmp/labstrap-gpu-{card}" for card in range(3)):
            self.sh(f"mkdir -p {lock}; mount -t tmpfs -o mode=755 lock {lock}")

    def add_member(self, login="password", groups=("lab",), shell="/bin/bash", uid=None, home=None):
        """`login` is "password" (or a key, once there is one), "key", or "totp" (a key and then a code)."""
        uid = uid or next(self._uids)
        member = Member(self, f"m{uid}", uid, home or f"/home/m{uid}")
        groups = ",".join([*groups, *{"key": ["keyonly"], "totp": ["twofa"]}.get(login, [])])
        self.sh(
            f"useradd -l -m -u {uid} -d {shlex.quote(member.home)} -s {shell} -G '{groups}' {member.name}\n"
            f"echo {member.name}:{PASSWORD} | chpasswd -c SHA512"
        )
        if login == "totp":
            member.write(".google_authenticator", f'{TOTP_SECRET}\n" TOTP_AUTH\n" WINDOW_SIZE 5\n', "400")
        return member

    def prepare_for_podman(self, member):
        """Without a runtime folder, podman takes one in /tmp, which all test hosts share."""
        self.sh(f"install -d -m 700 -o {member.name} /run/user/{member.uid}")

    @property
    def public_key(self):
        return " ".join((self.folder / "disk/hostkey.pub").read_text().split()[:2])

    @property
    def fingerprint(self):
        return subprocess.check_output(["ssh-keygen", "-lf", self.folder / "disk/hostkey.pub"], text=True).split()[1]

    def log(self):
        return (self.folder / "sshd.log").read_text()


@dataclass
class Member:
    host: Host
    name: str
    uid: int
    home: str

    @property
    def folder(self):
        return f"{HOMES}/{self.name}"

    def sh(self, script):
        return self.host.sh(script, self.name)

    def write(self, path, content, mode="644"):
        data = content if isinstance(content, bytes) else content.encode()
        path = shlex.quote(path)
        self.host.sh(f'mkdir -p "$(dirname {path})"; cat >{path}; chmod {mode} {path}', self.name, data)

    def read(self, path):
        return self.sh(f"cat {shlex.quote(path)}")

    def file(self, path):
        """As testinfra sees it, apart from labstrap's own probe."""
        return self.host.infra.file(os.path.join(self.home, path))

    def authorize(self, public_key):
        self.sh(f"umask 077; mkdir -p .ssh; echo {shlex.quote(public_key)} >>.ssh/authorized_keys")

    def logins(self):
        """The method that completed each authentication, from sshd's own log."""
        return re.findall(rf"Accepted (?!key )(\S+) for {self.name} ", self.host.log())

    def connections(self):
        return len(re.findall(rf"(?:Accepted (?!key )\S+ for|authenticating user) {self.name} ", self.host.log()))

    def sessions(self):
        return len(re.findall(rf"Starting session: .* for {self.name} ", self.host.log()))

    def snapshot(self):
        listing = "-printf '%p %y %m %g %l' -type f -printf ' %T@ %s' , -printf '\\n'"
        return self.host.sh(f"find {shlex.quote(self.home)} {self.folder} {listing} 2>/dev/null | sort")

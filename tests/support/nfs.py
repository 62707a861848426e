"""A machine with real kernel NFS, root squash and quotas: User-Mode Linux, in a network namespace of its own."""

import shutil
import subprocess
from pathlib import Path

import testinfra

from support.needs import SYSTEM_PATH, need, need_root, new_folder, wait_for

ADDRESS = "10.231.0.2"
_NETWORK = """ip link set lo up; ip link add lab type bridge; ip address add 10.231.0.1/24 dev lab; ip link set lab up
echo ready; exec cat"""
_BOOT = """tap=tap${1##*.}; ip link delete $tap 2>/dev/null || :
ip tuntap add $tap mode tap; ip link set $tap master lab up
# The guest drops frames that the kernel has merged.
ip link set $tap gso_max_segs 1
export LD_PRELOAD="$0/registers.so"
exec linux.uml mem=1G uml_dir="$0" root=/dev/root rootfstype=hostfs ro init="$0/init" DIR="$0" ADDRESS="$1" \\
  ubd0="$0/disk" vec0:transport=tap,ifname=$tap,mac=02:00:00:00:00:0${1##*.} con=null con0=null,fd:1"""


class NfsMachine:
    port, own_shells = 22, 1

    def __init__(self, beside=None):
        """With another machine, it is the second on that one's network."""
        need_root()
        need("linux.uml", "rpc.nfsd", "setquota", "nc", "ip", "mkfs.ext4", "gcc")
        self.hostname = "10.231.0.3" if beside else ADDRESS
        self.folder = new_folder("lsn-")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": {"PATH": SYSTEM_PATH}}
        self._own_network = None if beside else subprocess.Popen(["unshare", "--net", "sh", "-ec", _NETWORK], **pipes)
        self._network = beside._network if beside else self._own_network.pid
        assert beside or self._own_network.stdout.readline() == b"ready\n"
        shutil.copy(Path(__file__).with_name("nfs.sh"), self.folder / "init")
        self._prepare("chmod +x init; truncate -s 256M disk; mkfs.ext4 -q -O quota disk")
        self._prepare("ssh-keygen -q -t ed25519 -N '' -f key")
        shutil.copy(Path(__file__).with_name("whole_registers.c"), self.folder)
        self._prepare("gcc -O2 -shared -fPIC -Wl,-z,now -o registers.so whole_registers.c")
        self.route = f"Host {self.hostname}\n  ProxyCommand nsenter -t {self._network} -n nc %h %p\n"
        options = f"  User root\n  IdentityFile {self.folder}/key\n  UserKnownHostsFile {self.folder}/known_hosts\n"
        (self.folder / "config").write_text(f"{self.route}{options}  BatchMode yes\n  ConnectTimeout 5\n")
        self.infra = testinfra.get_host(
            f"ssh://{self.hostname}", ssh_config=str(self.folder / "config"), controlpersist=0, timeout=20
        )
        self._boot()

    def reinstall(self):
        """Only the exported disk stays."""
        self.sh("sync")
        self._halt()
        self._boot()

    def destroy(self):
        self._halt()
        if self._own_network:
            self._own_network.communicate()
        shutil.rmtree(self.folder)

    def _prepare(self, script):
        subprocess.run(["sh", "-ec", script], cwd=self.folder, env={"PATH": SYSTEM_PATH}, check=True)

    def _boot(self):
        folder = self.folder
        self._prepare("rm -f hostkey*; ssh-keygen -q -t ed25519 -N '' -f hostkey")
        (folder / "known_hosts").write_text(f"{self.hostname} {(folder / 'hostkey.pub').read_text()}")
        self.fingerprint = subprocess.check_output(["ssh-keygen", "-lf", folder / "hostkey.pub"], text=True).split()[1]
        inside = ["nsenter", "-t", str(self._network), "-n", "unshare", "--pid", "--fork", "--kill-child"]
        with open(folder / "log", "w") as log:
            self._process = subprocess.Popen(
                [*inside, "sh", "-ec", _BOOT, folder, self.hostname],
                env={"PATH": SYSTEM_PATH},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            wait_for(lambda: self._ssh("true").returncode == 0, "the guest", 90)
        except AssertionError as error:
            # A kernel that has panicked keeps a core busy.
            self._halt()
            raise AssertionError(f"{error}:\n{(folder / 'log').read_text()[-3000:]}") from None

    def _halt(self):
        self._process.kill()
        self._process.wait()
        wait_for(
            lambda: subprocess.run(["pgrep", "-s", str(self._process.pid)], capture_output=True).returncode, "it to end"
        )

    def sh(self, script):
        done = self._ssh(f"set -e; export PATH={SYSTEM_PATH}\n{script}")
        assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"
        return done.stdout

    def on_server(self, path):
        return path.replace("/mnt", "/srv/export/lab", 1)

    def let_root_in(self, public_key):
        self.sh(f"echo '{public_key}' >>/root/.ssh/authorized_keys")

    def address(self, user="root"):
        return f"{user}@{self.hostname}"

    def _ssh(self, script):
        argv = ["ssh", "-F", self.folder / "config", self.hostname, "sh -s"]
        return subprocess.run(argv, input=script, capture_output=True, text=True, timeout=120)

"""Parts of Ubuntu and RHEL, put into a test host."""

import contextlib
import subprocess
from pathlib import Path

from support import tools
from support.needs import lacking, need, wait_for

# Debian 13's sudo-rs is older than Ubuntu's, and takes no prompt.
_SUDO_RS = """mkdir -p lists/partial; : >status
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror forky main" >sources.list
apt() {
  apt-get -qq -oDir::Etc::SourceList="$PWD/sources.list" -oDir::Etc::SourceParts=- -oDir::State="$PWD" \\
    -oDir::State::status="$PWD/status" -oDir::Cache="$PWD" -oAcquire::Languages=none "$@"
}
apt update; apt download sudo-rs libc6
for package in *.deb; do dpkg -x "$package" .; done
rm -r lists ./*.deb; rm -f ./*.bin
for program in usr/lib/cargo/bin/*sudo; do
  libraries=$(echo "$PWD"/usr/lib/*-linux-gnu)
  patchelf --set-interpreter "$libraries"/ld-linux*.so.? --force-rpath --set-rpath "$libraries" "$program"
done"""


def use_sudo_rs(host):
    """The real one, with the C library that it was built for."""
    need("apt-get", "patchelf")
    folder = tools.FOLDER / "sudo-rs"
    with tools.making("sudo-rs") as is_due:
        if is_due:
            folder.mkdir(exist_ok=True)
            subprocess.run(["sh", "-ec", _SUDO_RS], cwd=folder, check=True, capture_output=True)
    host.sh(f"""install -m 4755 {folder}/usr/lib/cargo/bin/sudo /usr/bin/sudo
        install {folder}/usr/lib/cargo/bin/visudo /usr/sbin/visudo
        echo '%sudo ALL=(ALL:ALL) ALL\n@includedir /etc/sudoers.d' >/etc/sudoers""")


def become_rhel_8(host):
    need("dnf", "rpmbuild", "createrepo_c")
    old_python = tools.prefix("python-3.6", "python=3.6") / "bin/python3.6"
    host.sh(f"sh -s {old_python}", stdin=Path(__file__).with_name("rhel.sh").read_bytes())
    # Its sshd_config includes nothing, and ends in a Match.
    reloads = host.log().count("listening")
    host.sh(f"""rm -r /etc/ssh/sshd_config.d; grep -v ^Include {host.folder}/sshd_config >/etc/ssh/sshd_config
        ln -sf /etc/ssh/sshd_config {host.folder}/sshd_config; kill -HUP $(cat /run/sshd.pid)""")
    wait_for(lambda: host.log().count("listening") > reloads, "sshd to start again")


def enforce_selinux(host):
    """Its files and setsebool, and a findmnt that says NFS of /home. Nothing is really denied."""
    host.sh("""mount -t tmpfs tmpfs /sys/fs; mkdir -p /sys/fs/selinux/booleans; cd /sys/fs/selinux
        printf 1 >enforce; printf '0 0' >booleans/use_nfs_home_dirs""")
    programs = {
        "/usr/sbin/setsebool": '[ "$1 $3" = "-P on" ] && printf "1 1" >"/sys/fs/selinux/booleans/$2"',
        "/usr/local/bin/findmnt": 'case $* in *" /home"*) echo nfs4 ;; *) exec /usr/bin/findmnt "$@" ;; esac',
    }
    for path, script in programs.items():
        host.sh(f"cat >{path}; chmod +x {path}", stdin=f"#!/bin/sh\n{script}\n".encode())


@contextlib.contextmanager
def under_systemd(host):
    """The real `systemd --user` stands in for the system's, so units lie in /etc/systemd/user."""
    wrapper = '#!/bin/sh\nHOME=/root XDG_RUNTIME_DIR=/run/manager exec /usr/bin/systemctl --user "$@"\n'
    host.sh("cat >/usr/local/bin/systemctl; chmod +x /usr/local/bin/systemctl", stdin=wrapper.encode())
    with _user_manager(host):
        yield


@contextlib.contextmanager
def lingering(host, user):
    """The user's real systemd runs a service, as logind would have it do. Gives a function that tells if that runs."""
    host.sh(f"install -D /dev/null /var/lib/systemd/linger/{user}")
    with _user_manager(host, user):
        host.sh("XDG_RUNTIME_DIR=/run/manager systemd-run --user --quiet sleep 777", user)
        yield lambda: bool(host.sh(f"pgrep -u {user} -fx '.*sleep 777' || :"))
    host.sh("rmdir /run/systemd/system")


@contextlib.contextmanager
def _user_manager(host, user=""):
    need("/lib/systemd/systemd")
    script = Path(__file__).with_name("user_manager.sh").read_text()
    script = script.replace("mount -t tmpfs -o mode=755 tmpfs /run", "")
    argv = host.argv(f"export HOME=~{user} XDG_RUNTIME_DIR=/run/manager; set -- {host.folder} {user}\n{script}")
    with subprocess.Popen(argv, stdin=subprocess.PIPE) as holder:
        wait_for(lambda: (host.root / "run/manager/systemd/private").exists() or holder.poll() is not None, "systemd")
        if holder.poll() is not None:
            lacking("systemd --user cannot start here")
        yield


def sign_a_package(host):
    """A repository in /srv/vendor with the package `tool`, on a host that has become RHEL. Returns its key."""
    need("gpg", "gpg-agent", "rpmsign")
    return host.sh("""mkdir /srv/vendor; cd /srv/vendor; {
        printf 'Name: tool\\nVersion: 1\\nRelease: 1\\nSummary: x\\nLicense: x\\nBuildArch: noarch\\n' >spec
        printf '%%description\\n%%files\\n' >>spec
        rpmbuild --quiet -bb -D '_rpmdir /srv/vendor' spec
        gpg --quiet --batch --passphrase '' --quick-generate-key tests@example.org rsa2048 sign never
        rpmsign -D '__gpg /usr/bin/gpg' -D '_gpg_name tests@example.org' --addsign noarch/*; createrepo_c -q .
        } >/dev/null; gpg --armor --export""")


def configure_sshd(host, settings):
    reloads = host.log().count("listening")
    host.sh("cat >/etc/ssh/sshd_config.d/labstrap-test.conf; kill -HUP $(cat /run/sshd.pid)", stdin=settings.encode())
    wait_for(lambda: host.log().count("listening") > reloads, "sshd to start again")

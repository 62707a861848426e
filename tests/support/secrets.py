"""A real Secret Service, a real TLS registry, and a watch for secrets in places where they must never be."""

import contextlib
import os
import subprocess
from pathlib import Path

from support import tools
from support.background import repeating
from support.needs import need, wait_for

REGISTRY_PASSWORD = "planted pa$$word'1"


def start_keyring(laptop, unlocked=True):
    """Returns the daemon's process."""
    need("dbus-daemon", "gnome-keyring-daemon", "secret-tool")
    bus, runtime = laptop.folder / "agent-bus", laptop.folder / "agent-run"
    runtime.mkdir(mode=0o700)
    laptop.env |= {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={bus}", "XDG_RUNTIME_DIR": str(runtime)}
    # No service files, so the bus starts nothing by itself.
    policy = (
        '<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>'
    )
    (runtime / "bus.conf").write_text(
        f"<busconfig><type>session</type><listen>unix:path={bus}</listen>{policy}</busconfig>"
    )
    laptop.keep(["dbus-daemon", "--nofork", f"--config-file={runtime}/bus.conf"])
    wait_for(bus.exists, "the bus")
    argv = ["gnome-keyring-daemon", "--foreground", "--components=secrets", *(["--unlock"] if unlocked else [])]
    daemon = laptop.keep(argv, env=laptop.env | {"XDG_DATA_HOME": str(runtime)}, stdin=subprocess.PIPE)
    daemon.stdin.write(b"keyring-password")
    daemon.stdin.close()
    ping = ["dbus-send", "--print-reply", "--dest=org.freedesktop.secrets", "/", "org.freedesktop.DBus.Peer.Ping"]
    wait_for(lambda: laptop.execute(ping).code == 0, "the keyring")
    return daemon


def make_certificate(folder):
    need("openssl")
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    return certificate, key


@contextlib.contextmanager
def tls_registry(folder, *users):
    """Yields its address and its certificate's path."""
    need("docker-registry", "htpasswd")
    certificate, key = make_certificate(folder)
    (folder / "htpasswd").touch()
    for user in users:
        subprocess.run(
            ["htpasswd", "-Bi", folder / "htpasswd", user],
            input=REGISTRY_PASSWORD.encode(),
            check=True,
            capture_output=True,
        )
    auth = {"htpasswd": {"realm": "test", "path": str(folder / "htpasswd")}}
    with tools.registry(folder, auth=auth, http={"tls": {"certificate": str(certificate), "key": str(key)}}) as address:
        yield address, certificate


@contextlib.contextmanager
def sightings(laptop, *secrets, pause=0.01):
    """Collects each argv on the machine, and each of the laptop's temporary files, that holds one of the secrets.

    `labstrap` tells whether one of the laptop's commands was seen, without which finding nothing would prove nothing.
    """
    temporary = laptop.folder / "tmp"
    temporary.mkdir(exist_ok=True)
    laptop.env["TMPDIR"] = str(temporary)
    seen = {"found": set(), "labstrap": False}

    def watch():
        with contextlib.suppress(OSError):
            for path in [*Path("/proc").glob("[0-9]*/cmdline"), *filter(Path.is_file, temporary.rglob("*"))]:
                with contextlib.suppress(OSError):
                    content = path.read_bytes()
                    seen["labstrap"] |= os.fsencode(laptop.folder) in content
                    if any(secret.encode() in content for secret in secrets):
                        seen["found"].add(content[:200])

    with repeating(watch, pause):
        yield seen

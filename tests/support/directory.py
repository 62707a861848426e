"""A real OpenLDAP on one test host, which any of them can join."""

import subprocess
from pathlib import Path

from support import tools
from support.host import PASSWORD
from support.needs import free_port, need

# Installed, they would change this machine's own name service and PAM.
_PACKAGES = ["slapd", "ldap-utils", "libltdl7", "libodbc2", "nslcd", "libnss-ldapd", "libpam-ldapd"]


class Directory:
    def __init__(self, server, *clients):
        need("apt-get")
        self.server, self.port, self._number = server, free_port(), 150_000
        folder = tools.FOLDER / "openldap"
        with tools.making("openldap") as is_due:
            if is_due:
                folder.mkdir(exist_ok=True)
                subprocess.run(["apt-get", "download", *_PACKAGES], cwd=folder, check=True, capture_output=True)
        for host in (server, *clients):
            script = Path(__file__).with_name("directory.sh").read_bytes()
            host.sh(f"sh -s {folder} {self.port} {'server' if host is server else ''}", stdin=script)

    def add_user(self, name):
        self._number += 1
        self._change(
            f"dn: uid={name},o=lab\nchangetype: add\nobjectClass: account\nobjectClass: posixAccount\ncn: {name}\n"
            f"uidNumber: {self._number}\ngidNumber: 100\nhomeDirectory: /home/{name}\nloginShell: /bin/bash\n"
            f"userPassword: {PASSWORD}\n"
        )

    def add_group(self, name, gid, *users):
        members = "".join(f"memberUid: {user}\n" for user in users)
        self._change(f"dn: cn={name},o=lab\nchangetype: add\nobjectClass: posixGroup\ngidNumber: {gid}\n{members}")

    def join(self, user, group):
        self._change(f"dn: cn={group},o=lab\nchangetype: modify\nadd: memberUid\nmemberUid: {user}\n")

    def delete_user(self, name):
        self._change(f"dn: uid={name},o=lab\nchangetype: delete\n")

    def _change(self, ldif):
        command = f"ldapmodify -x -H ldap://127.0.0.1:{self.port} -D cn=admin,o=lab -w directory"
        self.server.sh(command, stdin=ldif.encode())

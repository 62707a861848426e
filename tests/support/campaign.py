"""Operations to interrupt, and what must hold after any interruption."""

import contextlib
import json
import os
import re
import shlex
from pathlib import Path

from support.admin import NAME, PROFILE, Admin
from support.needs import wait_for

FILES, CACHED, MEMBERS = 40, 600, 8
LIVE = [f"# live {n}" for n in range(1, 42)]
LATER = "# later"


class Operation:
    """`mark(share)` is a shell test that holds once that share of the work is done."""

    check = ("check",)
    faults = (
        *("kill", "ctrl_c", "dead_master", "full_disk", "second_run", "edit", "live_writer", "edit_between"),
        *("quota", "hung_server"),
    )

    def __init__(self, laptop, machine, homes, user, uid):
        self.laptop, self.machine, self.homes, self.user, self.uid = laptop, machine, homes, user, uid
        self.folder = f"{homes}/{user}"

    def as_member(self, script):
        return self.machine.sh(f"runuser -u {self.user} -- sh -ec {shlex.quote(f'cd; {script}')}")

    def set_up_member(self, resources=(), **answers):
        key = self.laptop.make_key()
        self.machine.sh(
            f"useradd -l -m -u {self.uid} -s /bin/bash -p '*' {self.user}; "
            f"install -d -o {self.user} {self.server_path(self.folder)}"
        )
        self.as_member(f"mkdir .ssh; echo '{key}' >.ssh/authorized_keys")
        login = {
            "host": self.machine.hostname,
            "port": self.machine.port,
            "user": self.user,
            "host_key": self.machine.fingerprint,
        }
        answers = (
            login
            | {"homes": self.homes, "python": "none", "vscode": "no", "second_factor": "no", "caches": []}
            | answers
        )
        self.laptop.profile(
            json.dumps({"name": "lab", "extends": "generic", "answers": answers, "resources": list(resources)})
        )

    def server_path(self, path):
        return self.machine.on_server(path)

    def contents(self):
        """Of the files in the member's folder on the share."""
        listing = self.machine.sh(
            f"cd {self.server_path(self.folder)} && grep -rs '' . -Z --include='f*' --include='b*' || :"
        )
        found = {}
        for line in listing.splitlines():
            path, _, text = line.partition("\0")
            if text not in (*LIVE, LATER):
                found[path] = found.get(path, "") + text + "\n"
        return found

    def first_write(self):
        return self.mark(0)

    def in_use(self):
        """Two files that the operation moves or rewrites, and the uid of their owner."""
        raise NotImplementedError

    def live_writer(self, begins):
        """A script that writes LIVE to one file that it holds open, and line by line to the other."""
        held, reopened, uid = self.in_use()
        script = f"""{begins}; exec 3>>{held}
            for n in $(seq {len(LIVE)}); do echo "# live $n" >&3; echo "# live $n" >>{reopened}; sleep 0.05; done"""
        return f"cd /; setpriv --reuid {uid} --regid {uid} --clear-groups sh -ec {shlex.quote(script)}"

    def assert_live_writes_stayed(self):
        held, reopened, _ = self.in_use()
        # One that is written on both sides of a move's switch is kept twice.
        for paths in (held, f"{reopened} {reopened}.from-*"):
            assert set(self.machine.sh(f"grep -hs '^# live' {paths} || :").splitlines()) == set(LIVE), paths

    def edit_between(self):
        self.machine.sh("".join(f"echo '{LATER}' >>{path}\n" for path in self.in_use()[:2]))

    def assert_edits_stayed(self):
        self.machine.sh("".join(f"grep -qx '{LATER}' {path}\n" for path in self.in_use()[:2]))

    def assert_whole(self):
        raise NotImplementedError

    def assert_done(self):
        raise NotImplementedError


class Setup(Operation):
    argv = ("setup", "lab.yml", "--yes")

    def prepare(self):
        resources = [{"file": f"{self.folder}/f{n}", "content": f"new {n}\n" * 300} for n in range(FILES)]
        resources += [{"block": f"{self.folder}/b{n}", "content": f"ours {n}"} for n in range(FILES // 2)]
        self.set_up_member(resources)
        self.as_member(
            f"cd {self.folder}; for n in $(seq 0 {FILES // 2 - 1}); do echo old $n >f$n; echo theirs $n >b$n; done"
        )
        self.old = self.contents()
        self.new = {f"./f{n}": f"new {n}\n" * 300 for n in range(FILES)}
        self.new |= {
            f"./b{n}": f"theirs {n}\n# >>> labstrap lab block >>>\nours {n}\n# <<< labstrap lab block <<<\n"
            for n in range(FILES // 2)
        }

    def mark(self, share):
        number = int(share * FILES)
        return f"grep -qs new {self.server_path(self.folder)}/f{number}"

    def in_use(self):
        return f"{self.folder}/b0", f"{self.folder}/b1", self.uid

    def assert_whole(self):
        found = self.contents()
        assert not [
            path
            for path in {*self.old, *self.new, *found}
            if found.get(path) not in (self.old.get(path), self.new.get(path))
        ]
        backups = self.machine.sh(f"grep -rhs '^old' /home/{self.user}/.local/state || :").splitlines()
        assert not [
            text
            for text in self.old.values()
            if text.startswith("old") and text not in found.values() and text.strip() not in backups
        ]

    def assert_done(self):
        assert self.contents() == self.new


class Undo(Setup):
    argv = ("undo", "lab", "--yes")
    check = None

    def prepare(self):
        super().prepare()
        self.laptop.run(*Setup.argv)

    def mark(self, share):
        return f"! {super().mark(1 - share)}"

    def first_write(self):
        """The blocks go first, from the last."""
        return f"! grep -qs ours {self.server_path(self.folder)}/b{FILES // 2 - 1}"

    def assert_done(self):
        assert self.contents() == self.old


class CacheMove(Operation):
    argv = ("setup", "lab.yml", "--yes")

    def prepare(self):
        self.set_up_member(caches=[".cache"])
        self.as_member(f"mkdir -p .cache/d; for n in $(seq {CACHED}); do echo cached $n >.cache/d/f$n; done")
        self.as_member("touch .cache/held .cache/reopened")
        self.wanted = {f"cached {n}" for n in range(1, CACHED + 1)}

    def mark(self, share):
        return f"[ $(find {self.server_path(self.folder)} -name 'f*' | wc -l) -gt {int(share * (CACHED - 1))} ]"

    def in_use(self):
        return f"/home/{self.user}/.cache/held", f"/home/{self.user}/.cache/reopened", self.uid

    def edit_between(self):
        super().edit_between()
        self.as_member("cd .cache/d; echo cached anew >f1; rm f2; mv f3 f0")
        self.wanted = self.wanted - {"cached 1", "cached 2"} | {"cached anew"}

    def assert_whole(self):
        found = self.machine.sh(
            f"grep -rhs cached /home/{self.user} {self.server_path(self.folder)} --include='f*' || :"
        )
        assert set(found.splitlines()) == self.wanted

    def assert_done(self):
        assert sorted(self.as_member("test -L .cache; cat .cache/d/*").splitlines()) == sorted(self.wanted)
        assert self.as_member(f"find . {self.folder} -name 'f*.from-*' -o -name '*.labstrap-*'") == ""


class Provision(Operation):
    check = ("check", NAME)

    def prepare(self):
        admin = Admin(self.laptop)
        admin.profile(
            "  datasets: none\n  models: none\n  caches: [.cache]\n  skip: [machine.packages]\n",
            PROFILE.replace("/mnt/lab/home", self.homes),
        )
        self.users = [f"{self.user}x{n}" for n in range(MEMBERS)]
        admin.roster(
            *({"user": user, "uid": self.uid + n, "key": admin.key, "sudo": "yes"} for n, user in enumerate(self.users))
        )
        self.machine.sh(f"""for n in $(seq 0 {MEMBERS - 1}); do id=$(({self.uid} + n)) home=/home/{self.user}x$n
            install -d -o $id $home $home/.ssh $home/.cache; echo '# theirs' >$home/.ssh/authorized_keys
            echo cached >$home/.cache/file; chown -R $id $home; done""")
        self.argv, self.key = admin.arguments(self.machine), admin.key

    def mark(self, share):
        return f"grep -q ^{self.users[int(share * MEMBERS)]}: /etc/passwd"

    def in_use(self):
        home = f"/home/{self.users[1]}"
        return f"{home}/.ssh/authorized_keys", f"{home}/.cache/file", self.uid + 1

    def assert_whole(self):
        whole = (
            "# theirs\n",
            f"# theirs\n# >>> labstrap vision roster >>>\n{self.key}\n# <<< labstrap vision roster <<<\n",
        )
        for user in self.users:
            assert self.machine.sh(f"grep -v '^# l' /home/{user}/.ssh/authorized_keys") in whole
            assert self.machine.sh(f"grep -rhs cached /home/{user} {self.server_path(self.homes)}/{user} || :")
        self.machine.sh("visudo -cq")

    def assert_done(self):
        self.machine.sh(
            "".join(
                f"id {user}; grep -q cached {self.server_path(self.homes)}/{user}/.cache/file\n" for user in self.users
            )
        )


def assert_nothing_lingers(operation):
    """But for the ssh master, which is meant to stay."""

    def on_laptop():
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                is_ours = os.fsencode(f"HOME={operation.laptop.home}") in (process / "environ").read_bytes().split(
                    b"\0"
                )
                command = (process / "cmdline").read_bytes()
                if is_ours and not re.search(rb"ControlPersist=|\[mux\]|^nc\0", command):
                    yield command

    def on_host():
        lines = operation.machine.sh("ps -eo args").splitlines()
        return [line for line in lines if line.startswith(("sh -s", "sleep 2", "/usr/bin/python"))][
            operation.machine.own_shells :
        ]

    with contextlib.suppress(AssertionError):
        wait_for(lambda: not (list(on_laptop()) or on_host()), "the processes to end", 40)
    assert not list(on_laptop()) and not on_host()

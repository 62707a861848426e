"""The writer with the kinds of item that only root can carry out."""

from __future__ import annotations

import contextlib
import os
import pwd
import shutil
import stat
from typing import Callable

from ..disk import LeftAlone
from ..items import Outcome, Writer
from ..mounts import another_mount, mount_point, mount_table, read_table
from ..move import relocation  # noqa: F401
from ..schema import Item

# The writer imports relocation only when needed, and a child that has given up root could no longer read it.
from . import denials, gpus, handover, renaming, revocations, scheduled, sshd
from .account_files import grant_path, has_expired, sudoers_path
from .accounts import Accounts
from .privileges import Stalled, account_of, as_user
from .renumbering import Renumbering
from .revocations import changed as _changed
from .services import Service
from .shares import Folder
from .system_files import SystemWriter

LOCKED_OUT_SUFFIX = ".left"
_OTHERS_WRITE = 0o022


class AdminWriter(SystemWriter):
    # Mounts that have stopped answering. Each further item there would wait as long again.
    _hung: frozenset[str] = frozenset()

    def _arrange(self, item: Item) -> Outcome:
        kinds: dict[str, Callable[[Item], bool | Outcome]] = {
            "group": Accounts(self.pretends, self.on_edit).ensure_group,
            "account": self._account,
            "allowed_logins": self._allowed_logins,
            "revocations": self._revocations,
            "member_keys": self._keys,
            "member_caches": self._caches,
            "share_folder": lambda item: Folder(item, self.pretends).ensure(),
            "renumbering": lambda item: self.pretends or Renumbering(item, self.on_progress, self.show).run(),
            "rename": lambda item: self.pretends or renaming.rename(item),
            "handover": lambda item: self.pretends or handover.hand_over(item, self.on_progress, self.show),
            "gpu_driver": lambda item: gpus.load_driver(Accounts(self.pretends)),
            "gpu_proof": lambda item: self.pretends or gpus.prove(item, self.disk),
            "service": lambda item: Service(str(item["name"]), self.disk, self.pretends).ensure(item["value"]),
            "mount": self._mount,
            "selinux_boolean": self._allow,
        }
        if item["kind"] not in kinds:
            return super()._arrange(item)
        if self._hung and self._hung & _mounts_used(item):
            return Outcome(item["id"], "failed", "its storage does not answer")
        try:
            done = kinds[item["kind"]](item)
            return done if isinstance(done, Outcome) else Outcome(item["id"], "changed" if done else "unchanged")
        except Stalled:
            self._hung |= _mounts_used(item)
            raise
        except LeftAlone:
            # In check mode, what an earlier item would have made is not there.
            if self.pretends:
                return Outcome(item["id"], "changed")
            raise

    def _account(self, item: Item) -> bool:
        user, is_out = item["user"], bool(item.get("left")) or has_expired(item.get("expires") or "")
        changed = Accounts(self.pretends, self.on_edit).ensure_account(item) | self._sudo(item)
        changed |= self._end_presence(user) if is_out else scheduled.put_back(user, Accounts(self.pretends))
        # A directory's account cannot be locked from here, so sshd is told to refuse it.
        changed |= self._tell_sshd(f"left {user}", f"DenyUsers {user}\n" if is_out and not item.get("local") else "")
        path = grant_path(item["lab"], user)
        return _changed(self, "file", path, content=item["grant"], mode="0644", parent_mode="0755") or changed

    def _end_presence(self, user: str) -> bool:
        return self._shut_out(user) | scheduled.set_aside(user, Accounts(self.pretends, self.on_edit))

    def _shut_out(self, *users: str) -> bool:
        self._unwelcome |= set(users)
        return bool(sshd.connections(users))

    def _tell_sshd(self, label: str, lines: str) -> bool:
        if lines and (complaint := sshd.complaint()):
            raise LeftAlone(f"sshd could not reload, since its configuration is broken: {complaint}")
        changed = not lines and os.path.lexists(denials.drop_in_path(label))
        if changed:
            self.disk.remove(denials.drop_in_path(label))
        for each in denials.items(label, lines):
            changed |= _changed(self, **each)
        self._sshd_is_stale |= changed
        return changed

    def _allowed_logins(self, item: Item) -> bool:
        return self._tell_sshd(f"only {item['lab']}", item["content"]) | self._shut_out(*item.get("names", ()))

    def _revocations(self, item: Item) -> bool:
        """One that fails holds back none of the others."""
        accounts = Accounts(self.pretends)
        failures: list[Exception] = []
        verbs: dict[str, Callable[..., object]] = {
            "group": accounts.take_out,
            "account": self._lock,
            "expiry": lambda user, days: accounts.run("usermod", "--expiredate", days, "--", user),
            "password": lambda user: accounts.run("usermod", "--password", "*", "--", user),
            "denial": lambda user: self._tell_sshd(f"left {user}", f"DenyUsers {user}\n"),
            "presence": self._end_presence,
            "connection": lambda pid: None if self.pretends else sshd.end_connection_of_root(int(pid)),
            "sudo": lambda user, lab: self._sudo({"user": user, "lab": lab}),
            "key": self._put_key_aside,
            "rule": lambda path, number, text: revocations.disable_rule(self, path, int(number), text),
        }
        for verb, *arguments in item["revoke"]:
            try:
                verbs[verb](*arguments)
            except Stalled:
                failures.append(OSError(0, f"the storage of {arguments[0]} does not answer"))
            except (LeftAlone, OSError) as failure:
                failures.append(failure)
        if failures:
            raise failures[0]
        return bool(item["revoke"])

    def _lock(self, user: str) -> None:
        Accounts(self.pretends).lock(user)
        self._end_presence(user)

    def _put_key_aside(self, user: str, key: str, path: str = "") -> None:
        """A file in a folder that is root's alone is edited by root, and any other by its user."""
        home = account_of(user).pw_dir
        files = (
            [path] if path and not path.startswith(f"{home}/.ssh/authorized_keys") else revocations.usual_files(home)
        )
        if user == "root" or revocations.is_roots_alone(os.path.dirname(files[0])):
            revocations.put_keys_aside(self, files, [key])
        else:
            as_user(user, lambda: revocations.put_keys_aside(self._writer_in(home), files, [key]))

    def _make_home(self, user: str, home: str) -> bool:
        if not self.pretends:
            self.disk.make_directories(os.path.dirname(home), 0o755)
        return Folder({"path": home, "user": user, "mode": "0700"}, self.pretends).ensure()

    def _sudo(self, item: Item) -> bool:
        path = sudoers_path(item["lab"], item["user"])
        if item.get("sudo"):
            judge = revocations.visudo()
            return _changed(self, "file", path, content=item["sudo"], mode="0440", owner=0, validate=judge)
        is_due = os.path.lexists(path) and not item.get("keeps_access")
        if is_due:
            self.on_edit(path, self.disk.read(path) or b"" if os.path.isfile(path) else b"", b"")
            self.disk.remove(path)
        return is_due

    def _keys(self, item: Item) -> bool:
        with contextlib.suppress(KeyError):
            home = pwd.getpwnam(item["user"]).pw_dir
            if item.get("left"):
                return as_user(item["user"], lambda: self._revoke(home))
            is_new = home != item.get("share_home") and _is_missing(home) and self._make_home(item["user"], home)
            is_changed, edits = as_user(item["user"], lambda: self._install(item, home))
            for path, old, new in edits:
                self.on_edit(path, old.encode(), new.encode())
            return is_changed or is_new
        return self.pretends and not item.get("left")

    def _install(self, item: Item, home: str) -> tuple[bool, list[list[str]]]:
        """Also returns its edits, since it runs in a child."""
        writer, path, edits = self._writer_in(home), f"{home}/.ssh/authorized_keys", []
        writer.on_edit = lambda path, *texts: edits.append([path, *(each.decode(errors="replace") for each in texts)])
        if not os.path.isdir(home):
            raise LeftAlone(f"{home} does not exist")
        changed = not self.pretends and not os.listdir(home) and _furnish(home)
        block = {"label": item["label"], "content": item["keys"], "new_mode": "0600", "parent_mode": "0700"}
        changed |= _changed(writer, "block", path, **block, state="present" if item["keys"] else "absent")
        if aside := item.get("aside"):
            changed |= revocations.put_keys_aside(writer, revocations.usual_files(home), aside)
        for each in filter(os.path.exists, (home, os.path.dirname(path), path)):
            mode = stat.S_IMODE(os.stat(each).st_mode) & ~_OTHERS_WRITE
            changed |= _changed(writer, "attributes", each, mode=f"{mode:o}")
        return changed, edits

    def _revoke(self, home: str) -> bool:
        paths = list(filter(os.path.lexists, revocations.usual_files(home)))
        for path in paths:
            aside = path + LOCKED_OUT_SUFFIX
            while os.path.lexists(aside):
                aside += LOCKED_OUT_SUFFIX
            self.disk.rename(path, aside)
        return bool(paths)

    def _caches(self, item: Item) -> Outcome:
        home = account_of(item["user"]).pw_dir

        def link_all() -> list[Outcome]:
            writer, places = self._writer_in(home), {f"{home}/{n}": f"{item['path']}/{n}" for n in item["names"]}
            # A link of the member's own stays.
            due = {path: to for path, to in places.items() if not os.path.islink(path) or os.readlink(path) == to}
            return writer.apply_all({"id": path, "kind": "relocation", "path": path, "to": due[path]} for path in due)

        outcomes = [Outcome(*each) for each in as_user(item["user"], link_all)] if home != item["path"] else []
        statuses = {each.status for each in outcomes}
        status = next((each for each in ("failed", "left_alone", "changed") if each in statuses), "unchanged")
        # What was set aside in one folder is named even if another could not be moved.
        return Outcome(item["id"], status, "; ".join(f"{each.id}: {each.message}" for each in outcomes if each.message))

    def _mount(self, item: Item) -> bool:
        path, label = item["path"], f"mount {item['path']}"
        with contextlib.suppress(FileNotFoundError), open("/etc/fstab", errors="replace") as fstab:
            is_ours = f"labstrap {label} >>>" in fstab.read()
        is_theirs, is_mounted = path in read_table("/etc/fstab") and not is_ours, path in read_table("/proc/mounts")
        # Before fstab is touched, or the next start would hide them.
        if not is_mounted and os.path.isdir(path) and os.listdir(path):
            raise LeftAlone(f"{path} holds files, which the mount would hide")
        if other := another_mount(read_table("/proc/mounts").get(path), *mount_table(item["line"])[path][:2]):
            raise LeftAlone(f"{other} is mounted there")
        changed = not is_theirs and _changed(self, "block", "/etc/fstab", label=label, content=item["line"])
        if is_mounted:
            return changed
        self.disk.make_directories(path, 0o755)
        Accounts(self.pretends).run("timeout", "60", "mount", "--target", path)
        return True

    def _allow(self, item: Item) -> bool:
        # An exported project also runs on machines with no SELinux.
        name, is_off = str(item["name"]), False
        with contextlib.suppress(FileNotFoundError), open(f"/sys/fs/selinux/booleans/{name}") as boolean:
            is_off = boolean.read(1) == "0"
        if is_off:
            Accounts(self.pretends).run("setsebool", "-P", name, "on")
        return is_off

    def _writer_in(self, home: str) -> Writer:
        return Writer(self.disk, f"{home}/.local/state/labstrap/backups", self.on_progress, self.show)


def _mounts_used(item: Item) -> set[str]:
    paths, table = [item["path"]], read_table("/proc/mounts")
    if item["kind"] in ("member_keys", "member_caches"):
        with contextlib.suppress(KeyError):
            paths.append(pwd.getpwnam(item["user"]).pw_dir)
    points = {mount_point(path, table) for path in paths}
    # Of a local home and a share, it is the share that hangs.
    return {point for point in points if point in table and ":" in table[point][0]} or points - {"/"}


def _is_missing(path: str) -> bool:
    try:
        return not os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError)


def _furnish(home: str) -> bool:
    with contextlib.suppress(OSError):
        for entry in os.scandir("/etc/skel"):
            if entry.is_dir():
                shutil.copytree(entry.path, f"{home}/{entry.name}")
            else:
                shutil.copy(entry.path, home)
    return True

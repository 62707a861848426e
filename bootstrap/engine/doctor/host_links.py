"""What can be wrong on the host once a login has succeeded."""

import re
import shlex

from bootstrap.engine.session import Session
from bootstrap.engine.survey import Survey
from bootstrap.formats import ssh_keys
from bootstrap.resources.base import Finding, message_for
from bootstrap.transport import probe
from bootstrap.transport.login_shell import in_login_shell
from bootstrap.transport.queries import Ask, NoAnswer, Output

_STARTUP = (
    ".bashrc .zshenv .cshrc .tcshrc .config/fish/config.fish .ssh/rc "
    ".bash_profile .bash_login .profile .zprofile .zshrc"
)
_KEYS = Ask(
    """cd; for path in . .ssh .ssh/authorized_keys; do
  find -L "$path" -prune \\( -perm -020 -o -perm -002 \\) -exec echo open {} \\; \\
    -o ! -user "$(id -u)" ! -user 0 -exec echo foreign {} \\;
done 2>/dev/null; cat .ssh/authorized_keys 2>/dev/null; exit 0""",
    touches="the home",
)
_LINES = Ask(f"cd; grep -nsH . {_STARTUP}; exit 0", touches="the start-up files")
_LOGIN_SHELL = Ask(f"command -v bash >/dev/null || echo works; {in_login_shell('echo works')}", touches="a login shell")
# A share that is full has less than this left, though `df` may not say 100%.
_FULL = 0.995


class HostLinks:
    """One round trip serves all of them. Raises HostLost."""

    def __init__(self, session: Session) -> None:
        assert session.host
        self.session, context = session, session.context()
        folders = [context.host.home, context.answers.text("homes") and context.path(context.answers.text("homes"))]
        folders += [] if context.lab else [context.member_folder]
        # Reading a folder, since what `stat` says may come from the cache.
        self._mounts = {
            folder: Ask(
                (
                    f"LC_ALL=C; export LC_ALL; stat -f {shlex.quote(folder)}/. "
                    f"&& ls -f {shlex.quote(folder)}/. | head -n 1"
                ),
                folder,
            )
            for folder in folders
            if folder.startswith("/")
        }
        self._said, self._noise = probe.probe(
            session.host,
            [_KEYS, _LINES, _LOGIN_SHELL, *self._mounts.values()],
            lambda query: getattr(query, "touches", ""),
        )
        self._admin = session.answers.profile.help.admin

    def mounts(self) -> Finding | None:
        for folder, ask in self._mounts.items():
            answer = self._said[ask]
            is_stale = isinstance(answer, Output) and re.search(
                "Stale (NFS )?file handle|endpoint is not connected", answer.text
            )
            if is_stale or isinstance(answer, NoAnswer):
                detail = f"the mount under {folder} {'is stale' if is_stale else 'hangs'}"
                ask_for = "Could you mount it again?" if is_stale else "Is its file server down?"
                return self._request(
                    "stale_mount" if is_stale else "hung_mount",
                    detail,
                    f"{detail.capitalize()[0]}{detail[1:]}. {ask_for}",
                )
        return None

    def permissions(self) -> Finding | None:
        home = self.session.setup.host_facts.home
        if found := re.search(r"(?m)^(open|foreign) (\S+)$", self._text(_KEYS)):
            path = home if found[2] == "." else f"{home}/{found[2]}"
            if found[1] == "foreign":
                return self._request(
                    "host_permissions",
                    f"{path} is not yours, so sshd ignores your keys",
                    f"Could you give {path} back to me?",
                )
            detail = f"others can write to {path} on the host, so sshd ignores your keys"
            return Finding("drift", detail, self.session.again, fault="host_permissions")
        return None

    def holds_key(self) -> bool:
        return ssh_keys.bare_key(self.session.laptop.public_key) in ssh_keys.keys_in(self._text(_KEYS).encode())

    def noise(self) -> Finding | None:
        if not self._noise:
            return None
        words = self._noise.splitlines()[0].strip()[:60]
        lines = [line for line in self._startup_lines() if not line[2].lstrip().startswith("#")]
        suspects = [line for line in lines if words in line[2]] or [
            line for line in lines if re.match(r"(echo|printf|cat|fortune)\b", line[2])
        ]
        where = f"~/{suspects[0][0]}, line {suspects[0][1]}," if suspects else "a start-up file"
        next_step = "Move that line below the test for an interactive shell, so that it prints only in a terminal."
        return Finding(
            "drift",
            f"{where} prints '{words}' on the host, which breaks scp, rsync and editors",
            next_step,
            fault="startup_prints",
        )

    def login_shell(self) -> Finding | None:
        if "works" in self._text(_LOGIN_SHELL):
            return None
        suspects = [line for line in self._startup_lines() if re.match(r"[^#]*\b(exec|exit)\b", line[2])]
        where = f"~/{suspects[0][0]}, line {suspects[0][1]}," if suspects else "a start-up file"
        next_step = "Let it run only in a terminal: case $- in *i*) ... ;; esac"
        return Finding(
            "drift",
            f"{where} ends bash's login shells before their command, which breaks jobs",
            next_step,
            fault="login_shell",
        )

    def conda_init(self) -> Finding | None:
        for file, number, _ in (line for line in self._startup_lines() if ">>> conda initialize >>>" in line[2]):
            detail = (
                f"~/{file}, line {number}, has a `conda init` block, "
                f"which slows each login and puts its Python before the modules'"
            )
            return Finding("warning", detail, "Take it out on the host: conda init --reverse --all", fault="conda_init")
        return None

    def group(self) -> Finding | None:
        facts, group = self.session.setup.host_facts, self.session.answers.text("group")
        if not group or not self.session.answers.text("homes"):
            return None
        if not facts.in_group(group):
            return self._request(
                "missing_group", f"you are not in the group {group}", f"Could you add me to the group {group}?"
            )
        if group in facts.gained_groups:
            return Finding(
                "drift",
                f"you joined {group} after the open connection began",
                self.session.again,
                fault="missing_group",
            )
        return None

    def _startup_lines(self) -> list[tuple[str, str, str]]:
        return re.findall(r"(?m)^([^:\n]+):(\d+):(.*)$", self._text(_LINES))

    def _text(self, ask: Ask) -> str:
        answer = self._said[ask]
        return answer.text if isinstance(answer, Output) else ""

    def _request(self, fault: str, detail: str, request: str) -> Finding:
        facts = self.session.setup.host_facts
        lines = [f"Hello, I am {facts.user} on {facts.hostname}.", request]
        return Finding(
            "waiting",
            detail,
            message_for(self._admin, lines, f"labstrap doctor {self.session.setup.name}"),
            fault=fault,
        )


def quota(survey: Survey) -> Finding | None:
    gauges = [gauge for finding in survey.findings.values() for gauge in finding.usage if gauge.unit != "hours"]
    for gauge in (each for each in gauges if each.share >= _FULL):
        look = "du --inodes -xd1 . | sort -n" if gauge.unit == "files" else "du -xhd1 . | sort -h"
        detail = f"no room for more {gauge.unit}: {gauge.text}"
        return Finding(
            "drift",
            detail,
            f"Delete what you can spare. In your folder there, this shows what is largest:\n  {look}",
            fault=f"quota_{gauge.unit}",
        )
    return None

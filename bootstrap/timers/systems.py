"""A systemd user timer, a launchd agent, or a crontab line."""

import os
import plistlib
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

from bootstrap import locations
from bootstrap.errors import Refusal
from bootstrap.state import store
from bootstrap.timers import settings
from bootstrap.timers.settings import DAY
from bootstrap.transport import laptop
from bootstrap.waiting import wait_until

_NAME = "labstrap-check"
_TRIAL_SECONDS, _UNLOAD_SECONDS = 900, 25
_TOO_SLOW = f"it did not end within {_TRIAL_SECONDS} seconds"
# A laptop is more often awake in the late morning than at night.
_HOUR = 11


def is_regular(minutes: int) -> bool:
    """Whether a clock-driven timer can keep that interval."""
    return 60 % minutes == 0 or (minutes % 60 == 0 and DAY % minutes == 0) or minutes == 7 * DAY


def _minute() -> int:
    """Spread over the hour, so that a lab's laptops do not all log in at once."""
    return zlib.crc32(os.fsencode(f"{os.uname().nodename}{locations.home()}")) % 60


def _run_or_refuse(*argv: str) -> None:
    if (done := laptop.run(argv)).status:
        problem = f"`{shlex.join(argv)}` failed: {done.text.strip()}"
        raise Refusal(problem, next_step="Choose another timer with --with.")


class Timer:
    name: str
    # Why it may be unable to open what a terminal can.
    limits = ""

    def is_available(self) -> bool:
        raise NotImplementedError

    def is_installed(self) -> bool:
        raise NotImplementedError

    def install(self, minutes: int) -> None:
        raise NotImplementedError

    def remove(self) -> None:
        raise NotImplementedError

    def where(self) -> str:
        raise NotImplementedError

    def caveat(self) -> str:
        return ""

    def trial(self) -> tuple[str, str]:
        """Run the launcher as this timer would, with no terminal and few variables. Returns stdout and stderr."""
        account = {"HOME": locations.home(), "LOGNAME": os.environ.get("LOGNAME", "")}
        environment = account | {"PATH": "/usr/bin:/bin", "SHELL": "/bin/sh"}
        return self._try([str(settings.launcher()), "--trial"], environment)

    def _try(self, argv: list[str], environment: dict[str, str] | None) -> tuple[str, str]:
        try:
            done = subprocess.run(
                argv,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                env=environment,
                cwd=locations.home(),
                start_new_session=True,
                timeout=_TRIAL_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return "", _TOO_SLOW
        return done.stdout, done.stderr


class Systemd(Timer):
    name = "systemd"

    def is_available(self) -> bool:
        return bool(shutil.which("systemctl")) and laptop.run(["systemctl", "--user", "show-environment"]).status == 0

    def is_installed(self) -> bool:
        return self._unit("timer").exists() and not any(
            laptop.run(["systemctl", "--user", state, f"{_NAME}.timer"]).status for state in ("is-enabled", "is-active")
        )

    def install(self, minutes: int) -> None:
        for kind, text in self.units(minutes).items():
            store.write_private(self._unit(kind), os.fsencode(text), 0o644)
        _run_or_refuse("systemctl", "--user", "daemon-reload")
        _run_or_refuse("systemctl", "--user", "enable", f"{_NAME}.timer")
        _run_or_refuse("systemctl", "--user", "restart", f"{_NAME}.timer")

    def units(self, minutes: int) -> dict[str, str]:
        escaped = re.sub(r'[\\"]', r"\\\g<0>", str(settings.launcher())).replace("%", "%%").replace("$", "$$")
        hours = "*" if minutes <= 60 else f"{_HOUR % (minutes // 60)}/{minutes // 60}" if minutes < DAY else str(_HOUR)
        days = "Mon *-*-*" if minutes > DAY else "*-*-*"
        moment = f"{days} {hours}:{f'0/{minutes}' if minutes < 60 else _minute()}"
        head = "# Written by `labstrap schedule`.\n[Unit]\nDescription=labstrap's check for drift\n\n"
        # A rehearsal may wait for its job. When it is stopped, it needs its connection to tidy up.
        limits = "TimeoutStartSec=2h\nKillMode=mixed"
        return {
            "service": f'{head}[Service]\nType=oneshot\n{limits}\nExecStart=/bin/sh "{escaped}"\n',
            "timer": f"{head}[Timer]\nOnCalendar={moment}\nPersistent=true\n\n[Install]\nWantedBy=timers.target\n",
        }

    def remove(self) -> None:
        if any(self._unit(kind).exists() for kind in ("timer", "service")):
            laptop.run(["systemctl", "--user", "disable", "--now", f"{_NAME}.timer"])
            for kind in ("timer", "service"):
                self._unit(kind).unlink(missing_ok=True)
            laptop.run(["systemctl", "--user", "daemon-reload"])

    def where(self) -> str:
        return str(self._unit("timer"))

    def caveat(self) -> str:
        linger = laptop.run(["loginctl", "show-user", str(os.getuid()), "--property=Linger"]).text.strip()
        advice = "It runs only while you are logged in. On a server, run: loginctl enable-linger"
        return "" if linger == "Linger=yes" else advice

    def trial(self) -> tuple[str, str]:
        command = ["/bin/sh", str(settings.launcher()).replace("$", "$$"), "--trial"]
        return self._try(["systemd-run", "--user", "--quiet", "--wait", "--pipe", "--collect", *command], None)

    def _unit(self, kind: str) -> Path:
        config = os.environ.get("XDG_CONFIG_HOME") or f"{locations.home()}/.config"
        return Path(config, "systemd", "user", f"{_NAME}.{kind}")


class Launchd(Timer):
    name = "launchd"
    limits = "macOS keeps a timer out of Documents, Desktop and Downloads: keep labstrap and its reports elsewhere."

    def is_available(self) -> bool:
        return bool(shutil.which("launchctl"))

    def is_installed(self) -> bool:
        return Path(self.where()).exists() and self._is_loaded(_NAME)

    def moments(self, minutes: int) -> list[dict[str, int]]:
        """The calendar entries. launchd catches up on those after sleep, which it does not for an interval."""
        if minutes < 60:
            return [{"Minute": minute} for minute in range(0, 60, minutes)]
        step, weekday = minutes // 60, {"Weekday": 1} if minutes > DAY else {}
        return [{"Hour": hour, "Minute": _minute()} | weekday for hour in range(_HOUR % step, 24, step)]

    def install(self, minutes: int) -> None:
        log = str(settings.path_of("log"))
        agent = {
            "Label": _NAME,
            "ProgramArguments": ["/bin/sh", str(settings.launcher())],
            "StartCalendarInterval": self.moments(minutes),
            "StandardOutPath": log,
            "StandardErrorPath": log,
        }
        self.remove()
        store.write_private(Path(self.where()), plistlib.dumps(agent), 0o644)
        _run_or_refuse("launchctl", "bootstrap", f"gui/{os.getuid()}", self.where())

    def remove(self) -> None:
        if os.path.exists(self.where()):
            self._unload(_NAME)
            os.remove(self.where())

    def where(self) -> str:
        return f"{locations.home()}/Library/LaunchAgents/{_NAME}.plist"

    def trial(self) -> tuple[str, str]:
        """Run it as a launchd job, which has neither the terminal's privacy rights nor its ssh agent."""
        label = f"{_NAME}-trial"
        with tempfile.TemporaryDirectory(dir=settings.launcher().parent) as folder:
            plist, out, err, ended = (Path(folder, name) for name in (f"{label}.plist", "out", "err", "ended"))
            argv = ["/bin/sh", "-c", '/bin/sh "$0" --trial; : >"$1"', str(settings.launcher()), str(ended)]
            job = {"Label": label, "ProgramArguments": argv, "StandardOutPath": str(out), "StandardErrorPath": str(err)}
            store.write_private(plist, plistlib.dumps(job), 0o644)
            # One that a killed run left would refuse the new one.
            self._unload(label)
            try:
                _run_or_refuse("launchctl", "bootstrap", f"gui/{os.getuid()}", str(plist))
                _run_or_refuse("launchctl", "kickstart", f"gui/{os.getuid()}/{label}")
                if not wait_until(ended.exists, _TRIAL_SECONDS):
                    return "", _TOO_SLOW
            finally:
                self._unload(label)
            return out.read_text(errors="replace"), err.read_text(errors="replace")

    def _is_loaded(self, label: str) -> bool:
        return laptop.run(["launchctl", "print", f"gui/{os.getuid()}/{label}"]).status == 0

    def _unload(self, label: str) -> None:
        laptop.run(["launchctl", "bootout", f"gui/{os.getuid()}/{label}"])
        # It returns early, and until the job has gone its label cannot be loaded again.
        wait_until(lambda: not self._is_loaded(label), _UNLOAD_SECONDS)


class Cron(Timer):
    name = "cron"

    def is_available(self) -> bool:
        return bool(shutil.which("crontab"))

    def is_installed(self) -> bool:
        return any(self._is_ours(line) and not line.lstrip().startswith(b"#") for line in self._lines())

    def install(self, minutes: int) -> None:
        step = minutes // 60
        hours = "*" if minutes <= 60 else f"{_HOUR % step}-23/{step}" if minutes < DAY else str(_HOUR)
        moment = f"{f'*/{minutes}' if minutes < 60 else _minute()} {hours} * * {'1' if minutes > DAY else '*'}"
        # cron reads % as a line break, and keeps the backslash inside quotes.
        command = "\\%".join(map(shlex.quote, str(settings.launcher()).split("%")))
        self._write([*self._theirs(), os.fsencode(f"{moment} /bin/sh {command} # {_NAME}")])

    def remove(self) -> None:
        if self.is_available() and any(map(self._is_ours, self._lines())):
            self._write(self._theirs())

    def where(self) -> str:
        return "your crontab"

    def caveat(self) -> str:
        is_down = sys.platform == "linux" and laptop.run(["pgrep", "-x", "crond?"]).status == 1
        return "No cron daemon is running here, so the line does nothing until one is started." if is_down else ""

    def _is_ours(self, line: bytes) -> bool:
        return line.rstrip().endswith(f" # {_NAME}".encode())

    def _theirs(self) -> list[bytes]:
        return [line for line in self._lines() if not self._is_ours(line)]

    def _lines(self) -> list[bytes]:
        done = self._crontab("-l", b"")
        if done.returncode and b"no crontab" not in done.stderr.lower() and b"No such file" not in done.stderr:
            raise _crontab_refusal("your crontab cannot be read", done.stderr)
        return done.stdout.removesuffix(b"\n").split(b"\n") if done.stdout else []

    def _write(self, lines: list[bytes]) -> None:
        if (done := self._crontab("-", b"".join(line + b"\n" for line in lines))).returncode:
            raise _crontab_refusal("crontab refused the change", done.stderr)

    def _crontab(self, argument: str, text: bytes) -> "subprocess.CompletedProcess[bytes]":
        environment = os.environ | {"LC_ALL": "C"}
        try:
            return subprocess.run(["crontab", argument], input=text, capture_output=True, env=environment, timeout=30)
        except subprocess.TimeoutExpired:
            raise _crontab_refusal("crontab did not answer", b"it was given 30 seconds") from None


def _crontab_refusal(problem: str, stderr: bytes) -> Refusal:
    next_step = "Ask this machine's admin whether you may use cron, or choose another timer with --with."
    return Refusal(f"{problem}: {stderr.decode(errors='replace').strip()}", next_step=next_step)


TIMERS: dict[str, Timer] = {timer.name: timer for timer in (Launchd(), Systemd(), Cron())}


def choose(name: str | None) -> Timer:
    candidates = [TIMERS[name]] if name else list(TIMERS.values())
    if timer := next((each for each in candidates if each.is_available()), None):
        return timer
    problem = f"this machine has no {name or 'systemd user manager, launchd or cron'} that you can use"
    raise Refusal(problem, next_step="Install cron, or run `labstrap check` yourself now and then.")

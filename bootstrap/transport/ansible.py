"""Running a playbook through ansible-runner, with the defaults that leak or log in again switched off."""

import contextlib
import json
import locale
import re
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bootstrap import locations
from bootstrap.transport import move_progress
from bootstrap.transport.host import Host, HostLost, LocalHost, explain_loss
from bootstrap.transport.scripts import ALARM, STALLED
from bootstrap.writer import Outcome

_RUN_SECONDS = 6 * 3600
# These hold whatever an admin's own ansible.cfg says.
_SETTINGS = {
    # The home may be full, or on a share where root is nobody.
    "ANSIBLE_REMOTE_TEMP": "/tmp",
    "ANSIBLE_NO_TARGET_SYSLOG": "true",
    "ANSIBLE_FORKS": "20",
    "ANSIBLE_RETRY_FILES_ENABLED": "false",
    "ANSIBLE_HOST_KEY_CHECKING": "true",
    "ANSIBLE_PIPELINING": "true",
}
# labstrap's own playbooks need no variables from files, and start sooner without.
_OWN_CONFIG = "[defaults]\nvars_plugins_enabled =\n[inventory]\nenable_plugins = yaml\n"
# A worker has a session of its own, and with a large result would wait for ever for a controller that has died.
# Ansible would import Fabric's paramiko, which it never uses.
_START = """import gc, os, signal, sys, threading, time
sys.modules["paramiko"] = None
def end_with(parent):
    while os.getppid() == parent:
        time.sleep(0.5)
    os.killpg(0, signal.SIGKILL)
def watch():
    threading.Thread(target=end_with, args=[os.getppid()], daemon=True).start()
os.register_at_fork(after_in_child=watch)
gc.set_threshold(50_000)
from ansible.cli.playbook import main
main()"""
_BOOKKEEPING = re.compile("include|set_fact|validate|setup")
_BASICS = re.compile(r"HOME|PATH|USER|LOGNAME|TMPDIR|LD_LIBRARY_PATH|PYTHONPATH|OBJC_DISABLE_INITIALIZE_FORK_SAFETY")
# With `host: local` the tasks inherit this environment, and need the user's network settings.
_NETWORK = re.compile(r"(?i)\w+_proxy|PIP_\w+|SSL_CERT_\w+|\w+_CA_BUNDLE|CONDA_SSL_VERIFY|GIT_SSL_\w+|SSH_AUTH_SOCK")


class PlaybookFailed(Exception):
    pass


class Target(NamedTuple):
    host: Host
    python: str
    variables: dict[str, Any]
    name: str = ""
    groups: Sequence[str] = ()


class Extras(NamedTuple):
    """For a playbook that is not labstrap's own."""

    flags: Sequence[str] = ()
    environment: dict[str, str] = {}
    listener: Callable[[dict[str, Any]], None] = lambda event: None
    # The admin's own, for their variables. labstrap's comes after them, and decides how each host is reached.
    inventories: Sequence[str] = ()
    # For all hosts.
    variables: dict[str, Any] = {}


# What a host's tasks reported under `labstrap_outcomes`, or why they did not.
Ending = list[Outcome] | HostLost | PlaybookFailed


def run_playbook(
    playbook: str, targets: Sequence[Target], progress: Callable[[str], None], extras: Extras | None = None
) -> list[Ending]:
    """One run for all targets, on Ansible's own forks."""
    import ansible_runner

    extras = extras or Extras()
    names = [each.name or f"labstrap{number or ''}" for number, each in enumerate(targets)]
    groups: dict[str, Any] = {
        group: {"hosts": {each.name: {} for each in targets if group in each.groups}}
        for target in targets
        for group in target.groups
    }
    tally = _Tally(names, progress, extras.listener)
    password = next((each.host.sudo_password for each in targets if each.host.sudo_password is not None), None)
    with (
        move_progress.relayed([each.host for each in targets if _has_long_work(each)], progress),
        tempfile.TemporaryDirectory(prefix="labstrap-") as folder,
        _interruptible() as interrupted,
    ):
        inventory = Path(folder, "inventory.json")
        hosts = dict(zip(names, map(_variables, targets), strict=True))
        inventory.write_text(json.dumps({"all": {"hosts": hosts, "vars": _literal(extras.variables)}} | groups))
        Path(folder, "ansible.cfg").write_text("" if extras.environment else _OWN_CONFIG)
        config = ansible_runner.RunnerConfig(
            folder,
            playbook=str(locations.bundled("playbooks") / playbook),
            inventory=str(inventory),
            quiet=True,
            fact_cache_type="memory",
            # Typed at Ansible's prompt, so that it is in no file and no environment.
            passwords={} if password is None else {"BECOME password": password},
            cmdline=None if password is None else "--ask-become-pass",
        )
        config.prepare()
        config.env = _environment(targets[0].host, folder) | {
            **extras.environment,
            **_SETTINGS,
            "ANSIBLE_LOCAL_TEMP": f"{folder}/tmp",
            "AWX_ISOLATED_DATA_DIR": config.env["AWX_ISOLATED_DATA_DIR"],
            "ANSIBLE_STDOUT_CALLBACK": config.env["ANSIBLE_STDOUT_CALLBACK"],
            "ANSIBLE_CALLBACK_PLUGINS": ansible_runner.utils.get_callback_dir(),
            # The runner drops a larger result without a word.
            "MAX_EVENT_RES": str(2**30),
        }
        # ansible-playbook is not on PATH after `uv tool install` or pipx.
        config.command[:1] = [sys.executable, "-P", "-c", _START, *extras.flags]
        config.command[4:4] = [f"--inventory={path}" for path in extras.inventories]
        config.pexpect_timeout, config.suppress_output_file, config.job_timeout = 0.02, True, _RUN_SECONDS

        def on_status(*_: object, **__: object) -> None:
            # The runner records the environment in this file just before Ansible starts, with no setting against it.
            Path(config.artifact_dir, "command").unlink(missing_ok=True)

        # Once it has reported, Ansible takes over half a second to tidy up a folder that is about to go.
        ansible_runner.Runner(
            config, lambda: interrupted.is_set() or tally.is_over, event_handler=tally.note, status_handler=on_status
        ).run()
    return [tally.ending(name) for name in names]


def _has_long_work(target: Target) -> bool:
    """The file items come as JSON text, where a quote inside a value is escaped."""
    steps = target.variables.get("labstrap_steps", ())
    return any('"shows_progress": true' in str(step.get("wanted")) for step in steps)


class _Tally:
    def __init__(self, names: list[str], progress: Callable[[str], None], listener: Callable[[Any], None]) -> None:
        self._progress, self._listener = progress, listener
        self._outcomes: dict[str, list[Outcome]] = {name: [] for name in names}
        self._lost: dict[str, str] = {}
        self._complaints: dict[str | None, str] = {}
        self._finished: set[str] = set()
        self.is_over = False

    def note(self, event: dict[str, Any]) -> bool:
        """Returns False, so that the runner writes no file for the event."""
        self._listener(event)
        kind, details = event["event"], event.get("event_data", {})
        result, host = details.get("res", {}), details.get("host")
        action = details.get("task_action", "")
        is_work = (details.get("role") or action == "labstrap_files") and not _BOOKKEEPING.search(action)
        if kind == "playbook_on_task_start" and is_work:
            self._progress(details["task"].split(" | ")[-1])
        elif kind == "runner_on_unreachable":
            self._lost[host] = explain_loss(str(result.get("msg", "")).strip())
        elif kind == "runner_on_ok":
            reported = result.get("labstrap_outcomes") or result.get("ansible_facts", {}).get("labstrap_outcomes", [])
            self._outcomes[host] += [Outcome(**outcome) for outcome in reported]
        elif kind == "playbook_on_stats":
            # A play that matched no host also ends "successfully".
            self._finished = set(details["processed"]) - set(details["failures"])
            self.is_over = True
        elif kind == "runner_on_failed" and result.get("rc") == ALARM:
            self._complaints[host] = STALLED
        elif "ERROR" in event.get("stdout", "") or kind == "runner_on_failed":
            self._complaints[host] = (
                result.get("module_stderr")
                or result.get("msg")
                or re.sub(r"\x1b\[[0-9;]*m", "", event["stdout"]).strip()
            )
        return False

    def ending(self, name: str) -> Ending:
        if name in self._lost:
            return HostLost(self._lost[name])
        if name in self._finished:
            return self._outcomes[name]
        complaint = self._complaints.get(name) or self._complaints.get(None)
        return PlaybookFailed(complaint or "Ansible stopped before the end of the playbook")


def _variables(target: Target) -> Any:
    # Only labstrap's own Python is sure to be new enough for the local connection.
    connection = {"ansible_python_interpreter": target.python, "ansible_become": "no"}
    return _literal(connection | target.host.ansible_variables() | target.variables)


def _literal(value: Any) -> Any:
    """Mark every string as data. Ansible would otherwise evaluate {{ }} in it, on the laptop."""
    if isinstance(value, str):
        return {"__ansible_unsafe": value}
    if isinstance(value, dict):
        return {key: _literal(each) for key, each in value.items()}
    return [_literal(each) for each in value] if isinstance(value, list | tuple) else value


def _environment(host: Host, folder: str) -> dict[str, str]:
    kept = {
        name: value
        for name, value in host.environment().items()
        if _BASICS.fullmatch(name) or (isinstance(host, LocalHost) and _NETWORK.fullmatch(name))
    }
    return kept | {
        "ANSIBLE_CONFIG": f"{folder}/ansible.cfg",
        "ANSIBLE_HOME": f"{folder}/home",
        "LC_ALL": utf8_locale(),
        "PYTHONWARNINGS": "ignore",
    }


def utf8_locale() -> str:
    """Ansible refuses to start without one."""
    current = locale.setlocale(locale.LC_CTYPE)
    try:
        for name in ("C.UTF-8", "en_US.UTF-8"):
            with contextlib.suppress(locale.Error):
                return locale.setlocale(locale.LC_CTYPE, name)
    finally:
        locale.setlocale(locale.LC_CTYPE, current)
    return current


@contextlib.contextmanager
def _interruptible() -> Iterator[threading.Event]:
    """Turn Ctrl-C into the runner's own cancel, so that it ends its processes first."""
    interrupted = threading.Event()
    earlier = {
        number: signal.signal(number, lambda *_: interrupted.set()) for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield interrupted
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
    if interrupted.is_set():
        raise KeyboardInterrupt

"""Running a playbook through ansible-runner, with the defaults that leak or log in again switched off."""

import contextlib
import json
import locale
import re
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from bootstrap import locations
from bootstrap.files.items import Outcome
from bootstrap.transport.host import Host, HostLost, LocalHost, explain_loss

_RUN_SECONDS = 6 * 3600
_SETTINGS = """[defaults]
local_tmp = {folder}/tmp
# The home may be full, or on a share where root is nobody.
remote_tmp = /tmp
no_target_syslog = true
retry_files_enabled = false
host_key_checking = true
vars_plugins_enabled =
[inventory]
enable_plugins = yaml
[connection]
pipelining = true
"""
_BASICS = re.compile(r"HOME|PATH|USER|LOGNAME|TMPDIR|LD_LIBRARY_PATH|PYTHONPATH")
# With `host: local` the tasks inherit this environment, and need the user's network settings.
_NETWORK = re.compile(r"(?i)\w+_proxy|PIP_\w+|SSL_CERT_\w+|\w+_CA_BUNDLE|CONDA_SSL_VERIFY|GIT_SSL_\w+|SSH_AUTH_SOCK")


class PlaybookFailed(Exception):
    pass


def run_playbook(
    playbook: str, host: Host, python: str, variables: dict[str, Any], progress: Callable[[str], None]
) -> list[Outcome]:
    """What the tasks reported under `labstrap_outcomes`."""
    import ansible_runner

    events: list[dict[str, Any]] = []

    def on_event(event: dict[str, Any]) -> bool:
        events.append(event)
        details = event.get("event_data", {})
        is_work = details.get("role") and not re.search("include|set_fact|validate", details.get("task_action", ""))
        if event["event"] == "playbook_on_task_start" and is_work:
            progress(details["task"].split(" | ")[-1])
        return False

    with tempfile.TemporaryDirectory(prefix="labstrap-") as folder, _interruptible() as interrupted:
        # Only labstrap's own Python is sure to be new enough for the local connection.
        connection = {"ansible_python_interpreter": python} | host.ansible_variables()
        inventory = Path(folder, "inventory.json")
        inventory.write_text(json.dumps({"all": {"hosts": {"labstrap": _literal(connection | variables)}}}))
        Path(folder, "ansible.cfg").write_text(_SETTINGS.format(folder=folder))
        config = ansible_runner.RunnerConfig(
            folder,
            playbook=str(locations.bundled("playbooks") / playbook),
            inventory=str(inventory),
            quiet=True,
            fact_cache_type="memory",
        )
        config.prepare()
        config.env = _environment(host, folder) | {
            "AWX_ISOLATED_DATA_DIR": config.env["AWX_ISOLATED_DATA_DIR"],
            "ANSIBLE_STDOUT_CALLBACK": config.env["ANSIBLE_STDOUT_CALLBACK"],
            "ANSIBLE_CALLBACK_PLUGINS": ansible_runner.utils.get_callback_dir(),
        }
        # ansible-playbook is not on PATH after `uv tool install` or pipx.
        config.command[:1] = [sys.executable, "-m", "ansible", "playbook"]
        config.pexpect_timeout, config.suppress_output_file, config.job_timeout = 0.1, True, _RUN_SECONDS

        def on_status(*_: object, **__: object) -> None:
            # The runner records the environment in this file just before Ansible starts, with no setting against it.
            Path(config.artifact_dir, "command").unlink(missing_ok=True)

        handlers = {"event_handler": on_event, "status_handler": on_status, "cancel_callback": interrupted.is_set}
        ansible_runner.Runner(config, **handlers).run()
    return _outcomes(events)


def _outcomes(events: list[dict[str, Any]]) -> list[Outcome]:
    outcomes, complaint, finished = [], "", False
    for event in events:
        details = event.get("event_data", {})
        result = details.get("res", {})
        if event["event"] == "runner_on_unreachable":
            raise HostLost(explain_loss(str(result.get("msg", "")).strip()))
        if event["event"] == "runner_on_ok":
            reported = result.get("labstrap_outcomes") or result.get("ansible_facts", {}).get("labstrap_outcomes", [])
            outcomes += [Outcome(**outcome) for outcome in reported]
        elif event["event"] == "playbook_on_stats":
            # A play that matched no host also ends "successfully".
            finished = "labstrap" in details["processed"] and not details["failures"]
        elif "ERROR" in event.get("stdout", "") or event["event"] == "runner_on_failed":
            complaint = result.get("msg") or re.sub(r"\x1b\[[0-9;]*m", "", event["stdout"]).strip()
    if not finished:
        raise PlaybookFailed(complaint or "Ansible stopped before the end of the playbook")
    return outcomes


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
        "LC_ALL": _utf8_locale(),
        "PYTHONWARNINGS": "ignore",
    }


def _utf8_locale() -> str:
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

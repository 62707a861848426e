"""Running a build in a pod, and following it from the login node."""

import json
import secrets
import shlex
from dataclasses import replace

from bootstrap import schedulers
from bootstrap.engine.builds import environments
from bootstrap.engine.builds.environments import SHELL, Listener
from bootstrap.engine.session import Session
from bootstrap.engine.submission import Submission
from bootstrap.errors import Refusal
from bootstrap.features import runai_pods
from bootstrap.login.unreachable import Unreachable
from bootstrap.resources.base import Finding, View
from bootstrap.resources.python.pod_env import PodEnv
from bootstrap.schedulers.request import Commands, Request
from bootstrap.transport import probe, scripts
from bootstrap.transport.guard import guarded
from bootstrap.transport.host import Host
from bootstrap.transport.login_shell import in_login_shell
from bootstrap.transport.streaming import stream

_MINUTES = 180
_PYTHON = """python=$(command -v {candidates} 2>/dev/null || command -v python3 || command -v python) ||
  {{ echo "error: the image has no Python. Name one that has, with the answer image"; exit; }}"""


def build(session: Session, host: Host, resource: PodEnv, view: View) -> Finding | None:
    """Returns what to report if it fails."""
    item, listener = resource.item(view), Listener(session.dialogue, resource.reason)
    if item["script"] != ":" and (said := host.run(item["script"], probe.deadline())).status:
        return view.by_hand(f"it could not be cleared for the build: {said.err}", "Rename it")
    if (step := resource.installer_step(view)) is None:
        return None
    if obstacle := environments.send_laptop_files(session, host, resource.source):
        return obstacle
    path, output = shlex.quote(resource.script), shlex.quote(f"{resource.script}.out")
    text = _script(session, resource, step)
    with guarded(host, f"rm -f {path} {output}") as dismiss:
        written = host.run(f"umask 077; : >{output}; printf %s {shlex.quote(text)} >{path}", probe.deadline())
        if written.status:
            return view.by_hand(f"{resource.script} cannot be written: {written.err}", "Make room there")
        try:
            if resource.launch:
                stream(host, in_login_shell(resource.launch), listener)
            else:
                _as_workload(session, host, resource, listener)
        except Refusal as refusal:
            return Finding("drift", "\n".join(refusal.problems), refusal.next_step, "failed")
        except Unreachable as error:
            return error.finding
        finally:
            host.run(f"rm -f {path} {output}", probe.deadline())
            dismiss()
    return listener.setback(resource, view)


def _script(session: Session, resource: PodEnv, step: dict[str, object]) -> str:
    lines, base = [], json.loads(resource.base or "{}")
    if not resource.launch:
        lines.append(
            f"export HOME={shlex.quote(runai_pods.in_pod(session.context(), session.context().member_folder))}"
        )
    if base:
        # With a Python of its own, since the image may have none.
        base["specs"] = list(dict.fromkeys(["python=3.12", *base["specs"]]))
        prefix = shlex.quote(base["path"])
        is_whole = f"[ -x {prefix}/bin/python ] && [ ! -e {prefix}/.labstrap-unfinished ]"
        lines.append(f"{is_whole} || (\n{scripts.of_role('conda_base', base)}\n); {is_whole} || exit")
    lines.append(_PYTHON.format(candidates=shlex.quote(f"{base['path']}/bin/python") if base else "python3"))
    lines.append(scripts.of_installer('"$python"', step))
    lines = ["" if resource.launch else 'exec >>"$0.out" 2>&1', "build() (", *lines, ")"]
    return "\n".join([*lines, SHELL.script("build_in_pod", secrets.token_hex(8)), ""])


def _as_workload(session: Session, host: Host, resource: PodEnv, listener: Listener) -> None:
    request = Request("labstrap-build", _MINUTES, cpus=2, megabytes=8192, mail=False, has_time_limit=False)
    # The member's own image may not be pushed yet, and has the Python of the one that it is built on.
    image = session.answers.text("image") or session.answers.text("base_image")
    context = replace(session.context(), answers=session.answers.changed({"image": image}))
    scheduler = schedulers.of(context, request)
    commands = Commands(file=scheduler.path_in_job(resource.script))
    submission = Submission(session, scheduler)
    read = 0

    def catch_up() -> None:
        nonlocal read
        more = host.run(f"tail -c +{read + 1} {shlex.quote(f'{resource.script}.out')}", probe.deadline()).out
        whole = more.rpartition(b"\n")[0]
        read += len(whole) + bool(whole)
        for line in filter(str.strip, whole.decode(errors="replace").splitlines()):
            listener(line)

    with submission.temporary(commands, what="the pod"):
        submission.wait_for_end(_MINUTES, catch_up)
    catch_up()

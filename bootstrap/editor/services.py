"""`tunnel`: a service in the member's environment, on a port of the laptop."""

import contextlib
import secrets
import shlex
import socket
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bootstrap.editor.workplace import Workplace
from bootstrap.errors import Refusal, Stopped
from bootstrap.transport.host import HostLost, ended, read_until, send
from bootstrap.transport.login_shell import keeping_stdin
from bootstrap.waiting import wait_until

_START_SECONDS = 300
_NEEDS = '"$python" -c "import importlib.util as u, sys; sys.exit(not u.find_spec(\'{module}\'))"'
# The token goes by the environment, which other users cannot read, as they can a command line.
# Python then makes it an option, since the user's own config would outrank the variable.
_WITH_TOKEN = """import os, runpy, sys
sys.argv += [f"--{owner}.token=" + os.environ["JUPYTER_TOKEN"] for owner in ("IdentityProvider", "NotebookApp")]
runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)"""
_JUPYTER = f"""for module in jupyterlab notebook jupyter_server ""; do
    {_NEEDS.format(module="$module")} 2>/dev/null && break
  done
  [ -n "$module" ] || {{ echo "labstrap-lacks jupyterlab"; return; }}
  JUPYTER_TOKEN=$token exec "$python" -c '{_WITH_TOKEN}' $module \\
    --no-browser --ip 127.0.0.1 --port "$PORT" --ServerApp.port_retries=0 --allow-root"""
# TensorBoard knows no password, so it answers only below a secret path. Its fast loader would listen on a further port.
_BELOW_TOKEN = """import os, runpy, sys
sys.argv += ["--path_prefix=/" + os.environ.pop("LABSTRAP_TOKEN"), "--load_fast=false"]
runpy.run_module("tensorboard.main", run_name="__main__", alter_sys=True)"""
_TENSORBOARD = f"""{_NEEDS.format(module="tensorboard")} || {{ echo "labstrap-lacks tensorboard"; return; }}
  LABSTRAP_TOKEN=$token exec "$python" -c '{_BELOW_TOKEN}' --logdir . --host 127.0.0.1 --port "$PORT\""""
_SERVICES = {"jupyter": (_JUPYTER, 8888), "tensorboard": (_TENSORBOARD, 6006)}


class Service(NamedTuple):
    # One of the known services, or a port.
    name: str
    words: Sequence[str]

    @staticmethod
    def read(name: str, words: Sequence[str]) -> "Service":
        if name not in _SERVICES and not (name.isascii() and name.isdigit() and 0 < int(name) < 65536):
            raise Refusal(f"'{name}' is not {', '.join(_SERVICES)} or a port", next_step="See: labstrap tunnel --help")
        return Service(name, words)

    @property
    def warning(self) -> str:
        """What to say of who can reach it. It is empty for those that admit only their owner."""
        if self.name in _SERVICES:
            return ""
        return f"Anybody with an account there can reach port {self.name}, unless your program asks for a password."

    def script(self, place: Workplace, folder: str) -> str:
        if self.name in _SERVICES:
            command, port, waits = _SERVICES[self.name][0], "", "yes"
        elif self.words:
            command, port, waits = "exec", self.name, "yes"
        else:
            command, port, waits = "exec sleep 100000000", self.name, ""
        serving = f"PORT={port} waits={waits}\nserve() {{\n  {command} {shlex.join(self.words)}\n}}\n"
        serving += Path(__file__).with_name("service.sh").read_text()
        if wrap := place.wrap():
            serving = f"exec {wrap}bash -c {shlex.quote(serving)}"
        return "\n".join([place.taking_gpus(), place.environment(), f"cd {shlex.quote(folder)} || exit", serving])


class Tunnel(NamedTuple):
    url: str
    process: "subprocess.Popen[bytes]"

    def wait(self) -> str:
        """Wait until the service or its connection ends, and return its last words."""
        try:
            while True:
                read_until(self.process, rb"(?!)", 3600 * 24 * 365)
        except HostLost as error:
            return str(error)


def free_port(service: Service, wanted: int | None) -> int:
    usual = _SERVICES[service.name][1] if service.name in _SERVICES else int(service.name)
    for port in [wanted] if wanted else [usual, 0]:
        with contextlib.suppress(OSError), socket.socket() as trial:
            trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            trial.bind(("127.0.0.1", port))
            return int(trial.getsockname()[1])
    raise Refusal(f"the port {wanted} is in use on this machine", next_step="Leave out --local-port, or name another.")


@contextlib.contextmanager
def serving(place: Workplace, service: Service, folder: str, wanted_port: int | None) -> Iterator[Tunnel]:
    token = secrets.token_hex(24)
    place.session.dialogue.progress(f"Starting {service.name} on {place.title}")
    with ended(place.inside().start()) as process:
        try:
            send(process, f"exec {keeping_stdin(service.script(place, folder))} 2>&1\n")
            read_until(process, rb"@@token", _START_SECONDS)
            send(process, f"{token}\n")
            remote = int(read_until(process, rb"@@port (\d+)\s", _START_SECONDS)[1])
        except HostLost as error:
            raise _not_started(place, service, str(error)) from None
        try:
            with place.forwarding(free_port(service, wanted_port), remote) as local:
                _await_listener(local)
                query = {"jupyter": f"?token={token}", "tensorboard": f"{token}/"}.get(service.name, "")
                yield Tunnel(f"http://127.0.0.1:{local}/{query}", process)
        finally:
            assert process.stdin
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                process.stdin.close()
                process.wait(10)


def _await_listener(port: int) -> None:
    def listens() -> bool:
        with socket.socket() as trial:
            return trial.connect_ex(("127.0.0.1", port)) == 0

    if not wait_until(listens, 60):
        next_step = "The site may forbid forwarding; ask its help desk."
        raise Stopped(f"the port {port} was not forwarded", next_step=next_step)


def _not_started(place: Workplace, service: Service, said: str) -> Stopped:
    if package := said.partition("labstrap-lacks ")[2].split()[:1]:
        again = f"labstrap sync {place.context.name}" if place.context.project else place.session.again
        how = (
            f"{again} --set packages+={package[0]}"
            if place.interpreter()
            else "install it in the image, or on the host"
        )
        return Stopped(f"{package[0]} is not in your environment on {place.title}", next_step=f"To add it: {how}")
    return Stopped(
        f"{service.name} did not start on {place.title}:",
        *said.splitlines(),
        next_step=f"Run: labstrap doctor {place.context.name}",
    )

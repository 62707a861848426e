"""`tunnel`: a service in the member's environment, on a port of the laptop."""

import base64
import contextlib
import os
import secrets
import shlex
import socket
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bootstrap import schedulers
from bootstrap.editor.workplace import Workplace
from bootstrap.errors import Refusal, Stopped
from bootstrap.features import services
from bootstrap.features.context import Context
from bootstrap.formats import templates
from bootstrap.profiles import loading
from bootstrap.profiles.schema import Service
from bootstrap.schedulers import environment
from bootstrap.transport.host import HostLost, ended, read_until, send
from bootstrap.transport.login_shell import keeping_stdin
from bootstrap.waiting import wait_until

_START_SECONDS = 300
_SIGN_IN = "It lets you in as {{ user }}, with this password: {{ secret }}"
_LACKING = "@@lacking"


class Wanted(NamedTuple):
    """One of the profile's services, or whatever listens on a port."""

    name: str
    rules: Service
    # Further words for its command.
    words: Sequence[str]

    @staticmethod
    def read(context: Context, name: str, words: Sequence[str]) -> "Wanted":
        if name.isascii() and name.isdigit() and 0 < int(name) < 65536:
            return Wanted(
                name, Service(command="exec" if words else "exec sleep 100000000", local_port=int(name)), words
            )
        # A setup that is older than the key has none on record.
        known = context.profile.services or loading.load(loading.DEFAULT_SITE).profile.services
        if name not in known:
            problem = f"'{name}' is not {', '.join(known)} or a port"
            raise Refusal(problem, next_step="A lab's profile can add applications under `services`.")
        if (shown := services.to_confirm(context, name)) and not context.has_confirmed(shown.commands()):
            raise Refusal(f"you have not confirmed the command of {name}", next_step=f"Run: {context.again}")
        return Wanted(name, known[name], words)

    @property
    def is_port(self) -> bool:
        return self.name.isdigit()

    def opening(self, place: Workplace, folder: str) -> str:
        """Write the script that finds a port, and then runs the one that it reads."""
        serving = f"PORT={self.name if self.is_port else ''} waits={'yes' if self.words or not self.is_port else ''}\n"
        serving += Path(__file__).with_name("service.sh").read_text()
        if (wrap := place.wrap()) and environment.is_wrapped(schedulers.of(place.context), self._command()):
            serving = f"exec {wrap}bash -c {shlex.quote(serving)}"
        return "\n".join([place.taking_gpus(), place.environment(), f"cd {shlex.quote(folder)} || exit", serving])

    def script(self, values: dict[str, str]) -> str:
        """Write the service's own script. Only the shell's builtins touch the secret."""
        lines = [f"(umask 077; echo {values['secret']} >{shlex.quote(values['secret_file'])})"]
        lines += [
            f"export {name}={shlex.quote(templates.render(text, values))}" for name, text in self.rules.env.items()
        ]
        return "\n".join([*lines, self._command(values)])

    def note(self, values: dict[str, str]) -> str:
        """Say who can reach it, or how its owner gets in."""
        if self.is_port:
            return f"Anybody with an account there can reach port {self.name}, unless your program asks for a password."
        usual = "" if "secret" in templates.keys_used(self.rules.path) else _SIGN_IN
        return templates.render(self.rules.note.strip() or usual, values)

    def _command(self, values: dict[str, str] | None = None) -> str:
        return f"{templates.render(self.rules.command.strip(), values or {})} {shlex.join(self.words)}"


class Tunnel(NamedTuple):
    url: str
    note: str
    process: "subprocess.Popen[bytes]"
    secret: str

    def wait(self) -> str:
        """Wait until the service or its connection ends, and return its last words."""
        try:
            while True:
                read_until(self.process, rb"(?!)", 3600 * 24 * 365)
        except HostLost as error:
            return _masked(str(error), self.secret)


def placeholders(context: Context, port: str, secret: str, folder: str) -> dict[str, str]:
    own = {"port": port, "secret": secret, "secret_file": f"{folder}/secret", "private_folder": folder}
    return context.placeholders() | own


def free_port(service: Wanted, wanted: int | None) -> int:
    for port in [wanted] if wanted else [service.rules.local_port, 0]:
        with contextlib.suppress(OSError), socket.socket() as trial:
            trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            trial.bind(("127.0.0.1", port))
            return int(trial.getsockname()[1])
    raise Refusal(f"the port {wanted} is in use on this machine", next_step="Leave out --local-port, or name another.")


@contextlib.contextmanager
def serving(place: Workplace, service: Wanted, folder: str, wanted_port: int | None) -> Iterator[Tunnel]:
    secret = secrets.token_hex(24)
    place.session.dialogue.progress(f"Starting {service.name} on {place.title}")
    with ended(place.inside().start()) as process:
        try:
            send(process, f"exec {keeping_stdin(service.opening(place, folder))} 2>&1\n")
            remote, private = map(os.fsdecode, read_until(process, rb"@@ready (\d+) (.*)\n", _START_SECONDS).groups())
            values = placeholders(place.context, remote, secret, private)
            send(process, f"{base64.b64encode(os.fsencode(service.script(values))).decode()}\n")
            read_until(process, rb"@@listening", _START_SECONDS)
        except HostLost as error:
            raise _not_started(place, service, _masked(str(error), secret)) from None
        try:
            with place.forwarding(free_port(service, wanted_port), int(remote)) as local:
                _await_listener(local)
                path = templates.render(service.rules.path.strip(), values).removeprefix("/")
                yield Tunnel(f"http://127.0.0.1:{local}/{path}", service.note(values), process, secret)
        finally:
            assert process.stdin
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                process.stdin.close()
                process.wait(10)


def _masked(said: str, secret: str) -> str:
    return said.replace(secret, "****")


def _await_listener(port: int) -> None:
    def listens() -> bool:
        with socket.socket() as trial:
            return trial.connect_ex(("127.0.0.1", port)) == 0

    if not wait_until(listens, 60):
        next_step = "The site may forbid forwarding; ask its help desk."
        raise Stopped(f"the port {port} was not forwarded", next_step=next_step)


def _not_started(place: Workplace, service: Wanted, said: str) -> Stopped:
    if _LACKING in said and (package := service.rules.package):
        again = f"labstrap sync {place.context.name}" if place.context.project else place.session.again
        how = f"{again} --set packages+={package}" if place.interpreter() else "install it in the image, or on the host"
        return Stopped(f"{package} is not in your environment on {place.title}", next_step=f"To add it: {how}")
    return Stopped(
        f"{service.name} did not start on {place.title}:",
        *(line for line in said.splitlines() if line != _LACKING),
        next_step=f"If its own words above do not help you, show them to {place.context.profile.help.admin}.",
    )

"""A Slurm job to work in: our own on a compute node, or the one of a site's tunnel command."""

import contextlib
import re
import shlex
import time
from pathlib import Path

from bootstrap.editor import node_server
from bootstrap.editor.allocation import BehindEntry
from bootstrap.engine.submission import NotAccepted, Submission
from bootstrap.errors import Refusal, Stopped
from bootstrap.features import host_entries, workplace
from bootstrap.formats import quoting, sizes, ssh_keys
from bootstrap.formats.wording import last_lines
from bootstrap.schedulers.own_options import OURS
from bootstrap.schedulers.request import Commands
from bootstrap.schedulers.slurm import Slurm
from bootstrap.state import store
from bootstrap.transport import laptop
from bootstrap.transport.host import Host
from bootstrap.transport.inside import Inside
from bootstrap.transport.login_shell import in_login_shell
from bootstrap.transport.shell_library import Library
from bootstrap.waiting import wait_until

_OUTPUT_SECONDS = 90
# From tunnel_start.sh.
_NO_JOB = 90


class _InQueue(BehindEntry):
    job = node = directory = ""

    @property
    def slurm(self) -> Slurm:
        assert isinstance(self.scheduler, Slurm)
        return self.scheduler

    def find(self) -> bool:
        """Look for the job with our name, or with the id that the site's tunnel command has given."""
        jobs, said = self.jobs(before=f"sed 's/^/@tunnel=/' {self.slurm.tunnel_record()} 2>/dev/null")
        recorded = re.findall(r"(?m)^@tunnel=(\d+)$", said)
        ours = [job for job in jobs if job.name == self.request.name or job.id in recorded]
        alive = [job for job in ours if job.is_live and not job.is_ending]
        self.listed = found = max(alive, key=lambda job: job.is_usable, default=None)
        if found:
            self.job, self.node, self.directory = found.id, found.node, found.folder
            left = f" ({sizes.shown_seconds(found.ends - time.time())} left)" if found.ends else ""
            self.title = f"job {found.id}" + (f" on {found.node}{left}" if found.is_usable else "")
        return bool(found)

    def pause(self, waited: float) -> None:
        # Sites ask scripts not to poll the scheduler, so the pauses double up to a minute.
        time.sleep(min(2 + waited, 60))

    def require_ready(self, folder: str) -> None:
        super().require_ready(folder)
        if self.session.logged_in().run(f"cd {shlex.quote(folder)}", 60).status:
            raise Refusal(f"{folder} is not a folder on {self.session.host_label}", next_step="Name another.")

    def guard(self) -> tuple[Host, str]:
        return self.session.logged_in(), in_login_shell(self._ending())

    def _connects(self, options: dict[str, str], keys: list[str]) -> bool:
        with contextlib.suppress(Stopped):
            self.write_entry(options, keys)
            return True
        return False

    def _say_note(self) -> None:
        if note := self.context.profile.editor.job_note:
            self.session.dialogue.say(note)

    def _ending(self) -> str:
        name = workplace.job_name(self.context)
        removing = f'while read -r id folder; do rm -f "$folder/{name}-$id.out"; done'
        outputs = f"own_jobs -n {name} -o '%i %Z' | {removing}"
        return f'{self.slurm.functions()}{outputs}; scancel -u "$(id -un)" -n {name}'


class NodeJob(_InQueue):
    def commands(self) -> list[str]:
        return ["sbatch <<'END'", self.slurm.script(self._commands()).rstrip(), "END"]

    def start(self) -> None:
        self._say_note()
        job = Submission(self.session, self.slurm).submit(self._commands()).job
        self.job, self.directory = job.id, job.output.rpartition("/")[0]
        self.title = f"job {self.job}"

    def pause(self, waited: float) -> None:
        """Pause until the next question is due, or the job's output appears."""
        wait_until(self._port, min(2 + waited, 60), 1 + min(waited / 30, 4))

    def connect(self) -> None:
        # Sites count failed logins, so ssh is tried once for each job.
        was_refused = self.is_reused and b"enter.sh" in laptop.read(str(store.job_entry_files(self.context.name)[0]))
        if was_refused or not (self.context.profile.login.ssh_to_nodes and self._connects_by_ssh()):
            self._connect_through_slurm()

    def _connects_by_ssh(self) -> bool:
        port, output = wait_until(self._port, _OUTPUT_SECONDS, 0.5), self._output()
        keys = ssh_keys.keys_in(output.encode())
        if not (port and keys and re.fullmatch(r"\w[\w.-]*", self.node)):
            return False
        return self._connects({"HostName": self.node, "Port": port, **workplace.jump(self.context)}, keys)

    def _connect_through_slurm(self) -> None:
        session, context, job = self.session, self.context, self.listed
        assert job
        options = {"ProxyCommand": host_entries.through_login(context, node_server.entering(session, context.name))}
        public_key = context.laptop.public_key
        if not public_key:
            key = store.job_entry_files(context.name)[2]
            key.parent.mkdir(0o700, parents=True, exist_ok=True)
            public_key, options["IdentityFile"] = node_server.new_key(key), quoting.ssh_path(str(key))
        keys = node_server.prepare(
            session, context.name, public_key, lambda script: self.slurm.join(job, script, False)
        )
        self.write_entry(options | {"PubkeyAuthentication": "yes", "IdentitiesOnly": "yes"}, keys)

    def inside(self) -> Host:
        assert self.listed
        return Inside(self.session.logged_in(), self.slurm.join(self.listed, "exec sh -s", has_tty=False))

    def last_words(self) -> list[str]:
        return last_lines(self._output(), 6)

    def _port(self) -> str:
        return "".join(re.findall(r"(?m)^labstrap-port (\d+)$", self._output()))

    def _output(self) -> str:
        path = shlex.quote(f"{self.directory}/{workplace.job_name(self.context)}-{self.job}.out")
        return self.session.logged_in().run(f"cat {path}", 60).readable

    def _commands(self) -> Commands:
        may_ask = self.context.profile.login.ssh_to_nodes
        ports = dict.fromkeys([self.context.answers.text("port") or "22", "22"] if may_ask else [])
        hold = Library(__file__, "hold_node.sh").script("hold_node", self.request.minutes * 60, *ports)
        # The environment is entered first, so that a job in which it cannot be had ends at once.
        return Commands(f"{self.environment()}\n{hold}")


class SiteTunnel(_InQueue):
    def commands(self) -> list[str]:
        return [f"{self._program()} config", self._starting()]

    def start(self) -> None:
        self._say_note()
        # Its first run makes the key that the job needs.
        self._keys()
        script = Path(__file__).with_name("tunnel_start.sh").read_text()
        given = f"{self.slurm.functions()}record={self.slurm.tunnel_record()}"
        said = self.session.run_on_host(f"cd; {given}\nset -- {self._starting()}\n{script}")
        if said.status == _NO_JOB:
            raise Stopped(
                f"`{self._program()} start` started no job:",
                *last_lines(said.text, 4),
                next_step=f"If `{self._program()} status` there shows a tunnel of yours, scancel it and try again.",
            )
        if said.status:
            raise NotAccepted("the job", said.text)

    def connect(self) -> None:
        options = {
            "ProxyCommand": host_entries.through_login(self.context, [self.context.profile.editor.tunnel, "connect"])
        }
        keys = self._keys()
        # Its ssh server needs a moment once the job runs.
        if not wait_until(lambda: self._connects(options, keys), 10, 2):
            self.write_entry(options, keys)

    def _keys(self) -> list[str]:
        said = self.session.run_on_host(f"{self._program()} config")
        if keys := ssh_keys.keys_in(said.text.encode()):
            return keys
        lines = last_lines(said.text, 4)
        raise Stopped(
            f"`{self._program()} config` printed no host key:", *lines, next_step="Run it on the host once yourself."
        )

    def _starting(self) -> str:
        self.slurm.require_allowed()
        # The command may find its job by the name, or read its output, so both are left to it.
        sizes = [option for option in self.slurm.arguments() if option.subject not in ("name", OURS)]
        return f"{self._program()} start {shlex.join(word for option in sizes for word in option.words)}"

    def _ending(self) -> str:
        # The record is empty while the job is being submitted.
        wait = 'for _ in {1..30}; do [ -e "$record" ] && [ ! -s "$record" ] && sleep 1; done'
        cancel = '[ ! -s "$record" ] || { scancel "$(cat "$record")" && rm "$record"; }'
        return f"record={self.slurm.tunnel_record()}; {wait}\n{super()._ending()}; {cancel}"

    def _program(self) -> str:
        return shlex.quote(self.context.profile.editor.tunnel)

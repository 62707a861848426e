"""The way into a job through its scheduler, for nodes that take no ssh from the login host."""

import shlex
from collections.abc import Callable
from pathlib import Path

from bootstrap.engine.session import Session
from bootstrap.errors import Stopped
from bootstrap.formats import ssh_keys
from bootstrap.formats.wording import last_lines
from bootstrap.transport import laptop
from bootstrap.transport.host_lock import STATE_FOLDER
from bootstrap.transport.login_shell import keeping_stdin
from bootstrap.transport.shell_library import Library

_SHELL = Library(__file__, "node_server.sh")


def folder(session: Session, name: str) -> str:
    """Give the host's folder with the keys of one server."""
    return f"{session.setup.host_facts.home}/{STATE_FOLDER}/in-jobs/{name}"


def entering(session: Session, name: str) -> list[str]:
    """Give the login host's command whose stdin and stdout are those of the server."""
    return ["sh", f"{folder(session, name)}/enter.sh"]


def prepare(session: Session, name: str, public_key: str, in_job: Callable[[str], str]) -> list[str]:
    """Make the server's files, and return its keys. `in_job` writes the command that runs a script in the job."""
    where = folder(session, name)
    serving = shlex.join(["exec", "bash", "-c", _SHELL.script("serve_ssh", where)])
    # srun would otherwise pass on only whole lines.
    script = f"exec {keeping_stdin(f'export SLURM_UNBUFFEREDIO=1; {in_job(serving)}')}"
    said = session.logged_in().run(_SHELL.script("prepare_server", where, public_key, script), 60)
    if keys := ssh_keys.keys_in(said.out):
        return keys
    next_step = f"See whether your home is full: labstrap doctor {session.setup.name}"
    raise Stopped(f"{where} could not be prepared:", *last_lines(said.err, 3), next_step=next_step)


def new_key(path: Path) -> str:
    """Make a key that opens only such a server, and return its public half."""
    public = path.with_name(f"{path.name}.pub")
    for each in (path, public):
        each.unlink(missing_ok=True)
    if (said := laptop.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "job", "-f", str(path)])).status:
        raise Stopped(f"ssh-keygen could not write {path}: {said.text.strip()}", next_step="Make room there.")
    try:
        return public.read_text().strip()
    finally:
        public.unlink()

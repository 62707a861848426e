"""A token that jobs need, such as HF_TOKEN. Its value lies in one 0600 file on the host, and is never read back."""

import re
import shlex
from collections.abc import Callable
from typing import Self

from bootstrap.resources.base import Finding, Reversal, Trace, View, edited, missing
from bootstrap.resources.command import Command, SecretSource
from bootstrap.transport.executor import Executor
from bootstrap.transport.host_lock import STATE_FOLDER
from bootstrap.transport.queries import Ask, Output
from bootstrap.transport.shell_library import Library
from bootstrap.writer import Outcome

FILE = f"{STATE_FOLDER}/secrets"
EXPOSED = "@exposed"
_LIBRARY = Library(__file__, "secret.sh")
# An editor or a site's JupyterHub starts a kernel without any shell of ours.
_HOOK = ".ipython/profile_default/startup/00-labstrap-secrets.py"
_HOOK_TEXT = f"""# Written by labstrap: it gives notebooks the tokens of `labstrap secret`, and goes with the last.
def _labstrap_secrets(home):
    import os, shlex

    path = os.path.normpath(os.path.join(home, "../../../..", "{FILE}"))
    if os.path.exists(path):
        with open(path, encoding="utf-8") as file:
            for word in shlex.split(file.read()):
                if "=" in word:
                    os.environ.setdefault(*word.split("=", 1))


_labstrap_secrets(__file__)
del _labstrap_secrets
"""


def key(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,127}", text):
        # The text is not repeated, since it may be KEY=VALUE or the token itself.
        raise ValueError("a secret is named like a variable, such as HF_TOKEN, and its value is asked for separately")
    return text


def value(text: str) -> str:
    """Without the line end or the spaces that pasting brings along."""
    if not re.fullmatch(r"[^\x00-\x1f\x7f]+", text := text.strip()):
        raise ValueError("a secret is one line of text" if text else "the secret is empty")
    return text


def ask_and_write(
    name: str, key: str, writing: Callable[[str], str], view: View, executor: Executor, secret: SecretSource
) -> Outcome:
    try:
        script = writing(value(secret(key, key, f"{key} (empty to leave it for now)") or ""))
    except ValueError:
        return Outcome(name, "left_alone", f"to give it, run: labstrap secret set {view.setup} {key}")
    return _outcome(name, executor.run(script))


def _outcome(name: str, done: Output) -> Outcome:
    return Outcome(name, "failed", done.text) if done.status else Outcome(name, "changed")


class Secret(Command, frozen=True, kw_only=True, tag="secret"):
    key: str

    may_prompt = True

    def query(self) -> Ask:
        return _LIBRARY.ask("secret_keys", self.path, touches=self.path)

    @property
    def store(self) -> str:
        return self.path

    def keys_in(self, said: str) -> list[str]:
        return sorted(re.findall(r"(?m)^key (\w+)$", said))

    def compare(self, view: View) -> Finding:
        said = view[self.query()]
        if said.status:
            return view.by_hand(f"{self.shown(view)} cannot be read", "Make it yours again, or delete it")
        if self.key not in self.keys_in(said.text):
            return missing(f"ask for it, and keep it in {self.shown(view)}", detail="it is not set")
        if EXPOSED in said.text:
            return edited("other people can read the file; consider replacing the token", "make it private again")
        return Finding("ok", "it is set")

    def act(self, view: View, executor: Executor, secret: SecretSource) -> Outcome:
        if self.key in self.keys_in(view[self.query()].text):
            return _outcome(self.id, executor.run(f"chmod 600 {shlex.quote(self.path)}"))
        return ask_and_write(self.id, self.key, self.writing, view, executor, secret)

    def writing(self, text: str) -> str:
        """The script that sets it, or with no text removes it. It must travel on stdin."""
        line = f"export {self.key}={shlex.quote(text)}" if text else ""
        home = self.path.removesuffix(f"/{FILE}")
        return _LIBRARY.script("write_secret", home, FILE, self.key, line, _HOOK, _HOOK_TEXT)

    def undo(self, view: View, trace: Trace, previous: Self | None) -> Reversal | None:
        if self.key not in self.keys_in(view[self.query()].text):
            return None
        return Reversal(f"waiting jobs may need it; to delete all your tokens, run there: rm {shlex.quote(self.path)}")

    def identity(self) -> tuple[str, ...]:
        return (*super().identity(), self.key)

"""The proof that one command activates the environment, in the shell where the member's terminal ends up."""

import os
import re
from pathlib import Path

from bootstrap import locations
from bootstrap.formats import quoting
from bootstrap.resources.base import Finding, Resource, View
from bootstrap.transport.queries import Ask, Query

_FUNCTIONS = Path(__file__).with_suffix(".sh").read_text()
# One line that bash, zsh, fish and tcsh read alike.
_REPORT = (
    "/bin/sh -c 'echo; echo labstrap-python=`command -v python`; echo labstrap-path=`printenv PYTHONPATH`; "
    "echo labstrap-shell=`cat /proc/$PPID/comm`; echo labstrap-end'"
)
_LOADED = "/bin/sh -c 'echo; echo labstrap-loaded=yes'"
_R_LIBRARY = "/bin/sh -c 'echo; echo labstrap-r=`printenv R_LIBS`'"
_UNSET = "/bin/sh -c 'echo; for name in {}; do printenv $name >/dev/null || echo labstrap-unset=$name,; done'"
_SHELLS = {"bash", "zsh", "fish", "tcsh"}


class Activation(Resource, frozen=True, kw_only=True, tag="activation"):
    shell: str
    command: str
    # Empty where it activates no Python.
    python: str
    # Those that it must set, each with the host's variables that its value uses.
    variables: dict[str, tuple[str, ...]] = {}
    terminal_shell: str = ""
    # It must work in `ssh NAME COMMAND` too.
    in_commands: bool = False
    # The folder in which R must look first; empty where it activates no R library.
    r_library: str = ""

    derived = True
    has_claims = False

    def queries(self) -> list[Query]:
        return [self._trial("in_a_terminal"), *([self._trial("as_a_command")] if self.in_commands else [])]

    def compare(self, view: View) -> Finding:
        said = view[self._trial("in_a_terminal")].text
        shell = _reported(said, "shell")
        where = f"in a fresh login{f', which ends up in {shell}' if self._is_another(shell) else ''}"
        if failure := self._failure(said):
            next_step = f"Log in, run `{self.command}`, and look for a start-up file that resets PATH or MODULEPATH."
            if self._is_another(shell) and not self.terminal_shell:
                next_step = f"Move the line that starts {shell} into your login shell's own start-up file, such as"
                next_step += f" ~/.bashrc, where labstrap can see it. Then run: {view.again}"
            return Finding("drift", f"`{self.command}` fails {where}: {failure}", next_step, "failed")
        if unset := [name for name in self.variables if name in _reported(said, "unset").split(",")]:
            needs = " or ".join(f"${name}" for name in self.variables[unset[0]])
            detail = f"`{self.command}` does not set {unset[0]}{f', since {needs} is not set' if needs else ''}"
            mend = "correct the profile's env, or list under jobs.variables what only a job has"
            return Finding("warning", detail, f"Tell {view.admin}, who may have to {mend}.")
        if self.python and (
            own := [each for each in _reported(said, "path").split(":") if locations.lies_in(each, view.host.home)]
        ):
            detail = f"PYTHONPATH names {own[0]}, whose packages are imported instead of the environment's"
            return Finding("warning", detail, "Unless you want that, take it out of your start-up files.")
        if "labstrap-no-terminal" in said:
            detail = f"`{self.command}` works in a login shell, but could not be tried as in a terminal"
            return Finding("warning", f"{detail}: a start-up file hands that to another program", "Try it yourself.")
        if self.in_commands and (failure := self._failure(view[self._trial("as_a_command")].text)):
            detail = f"`{self.command}` works in a terminal, but not in `ssh {view.setup} COMMAND`: {failure}"
            return Finding("warning", detail, "In such a command, put this first: module use ~/modulefiles;", "failed")
        return Finding("ok", f"`{self.command}` works {where}")

    def _is_another(self, shell: str) -> bool:
        return shell in _SHELLS and os.path.basename(self.shell) in _SHELLS - {shell}

    def _failure(self, said: str) -> str:
        python = _reported(said, "python")
        if python == self.python if self.python else _reported(said, "loaded"):
            first = _reported(said, "r").partition(":")[0]
            return f"R_LIBS is {first or 'not set'}" if first != self.r_library else ""
        errors = re.findall(r"(?im)^(?!.*(?:job control|terminal process)).*(?:error|not found|unknown).*$", said)
        return (
            errors[0].strip()
            if errors
            else f"python is {python or 'not found'}"
            if self.python
            else "it ends with an error"
        )

    def _trial(self, how: str) -> Ask:
        settings = {"shell": self.shell, "terminal_shell": self.terminal_shell}
        command = self.command if self.python else f"{self.command} && {_LOADED}"
        looks = [_UNSET.format(" ".join(self.variables))] if self.variables else []
        looks += [_R_LIBRARY] if self.r_library else []
        settings["trial"] = "\n".join([command, *looks, _REPORT, "exit"])
        script = "".join(f"{name}={quoting.sh(value)}\n" for name, value in settings.items()) + how
        return Ask(script, touches=f"a shell {how}", library=_FUNCTIONS)


def _reported(said: str, key: str) -> str:
    return "".join(re.findall(rf"(?m)^labstrap-{key}=(.*)$", said))

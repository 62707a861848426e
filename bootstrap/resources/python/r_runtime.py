"""The R that a library is for, and the looks at that library."""

import json
import shlex

from msgspec import Struct

from bootstrap.installer import r_code
from bootstrap.transport.login_shell import in_login_shell, loading
from bootstrap.transport.queries import Ask
from bootstrap.transport.shell_library import Library

_SHELL = Library(__file__, "r_library.sh")


class RRuntime(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """conda-forge's R in `base`; or else the one that the modules bring, or the container that `inside` enters."""

    base: str = ""
    modules: tuple[str, ...] = ()
    inside: str = ""

    def look(self, library: str) -> Ask:
        """A check starts no container, which at some sites takes a job."""
        asking = f"{self._rscript(library)} --vanilla -e {_as_one_word(r_code.WHICH)}"
        starting = (
            "" if self.inside else f"\n[ ! -f {shlex.quote(library)}/.labstrap-r ] || {self._with_modules(asking)}"
        )
        return Ask(_SHELL.script("r_state", library) + starting, touches=f"look {library}")

    def prove(self, library: str) -> Ask:
        names = f"$(cut -d ' ' -f 1 {shlex.quote(library)}/.labstrap-r-packages)"
        setting = f"Sys.setenv(LABSTRAP_LIBRARY = {json.dumps(f'{library}/library', ensure_ascii=False)})"
        code = _as_one_word(f"{setting}\narguments <- commandArgs(TRUE)\n{r_code.LOAD}")
        loading_all = f"cd / && {self._rscript(library)} --no-init-file -e {code} {names}"
        return Ask(
            f"{_SHELL.script('r_state', library)}\n{self._with_modules(loading_all)}", touches=f"prove {library}"
        )

    def verify(self, library: str) -> Ask:
        return Ask(_SHELL.script("r_verify", library), touches=f"verify {library}")

    def test(self, library: str) -> str:
        code = _as_one_word(f"arguments <- commandArgs(TRUE)\n{r_code.LOAD}")
        return f"{_SHELL.text}\nr_test {shlex.quote(library)} {code}"

    def _rscript(self, library: str) -> str:
        return shlex.quote(f"{library}/bin/Rscript") if self.base else f"{self.inside}Rscript"

    def _with_modules(self, script: str) -> str:
        return in_login_shell(f"{loading(self.modules)}\n{script}") if self.modules or not self.base else script


def _as_one_word(code: str) -> str:
    """R's own start script changes the spaces, backslashes and line ends in what follows -e."""
    return shlex.quote(f"eval(parse(text=rawToChar(as.raw(c({','.join(map(str, code.encode()))})))))")

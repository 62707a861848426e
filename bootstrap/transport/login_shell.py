"""Running a site's commands, which only a login shell may find."""

import shlex


def in_login_shell(script: str) -> str:
    """Whatever the start-up files print is left out."""
    inner = f"exec >&3 2>&3 3>&-\n{script}"
    return f"bash -lc {shlex.quote(inner)} 3>&1 >/dev/null 2>&1"


def keeping_stdin(script: str) -> str:
    """The start-up files do not get it, since one that reads or starts another shell would wait for ever."""
    inner = f"exec <&3 3<&-\n{script}"
    return f"bash -lc {shlex.quote(inner)} 3<&0 </dev/null"


def loading(modules: tuple[str, ...]) -> str:
    return f"module load {shlex.join(modules)}" if modules else ":"

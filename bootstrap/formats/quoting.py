"""Keeping user text as text in each language that we write."""

import base64
import os
import re
import shlex

sh = shlex.quote


def for_any_shell(script: str) -> str:
    """Write a command that runs a script of sh.

    It travels in base64, since bash, fish and tcsh each quote differently.
    """
    return f"""sh -c 'eval "`echo {base64.b64encode(os.fsencode(script)).decode()} | base64 -d`"'"""


def fish(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def csh(text: str) -> str:
    return sh(text).replace("!", "\\!")


def lua(text: str) -> str:
    return '"' + re.sub(r'["\\\x00-\x1f]', lambda match: f"\\{ord(match.group()):03d}", text) + '"'


def tcl(text: str) -> str:
    return '"' + re.sub(r'["\\$\[\]{}]', r"\\\g<0>", text).replace("\n", "\\n") + '"'


def ssh_word(text: str) -> str:
    if re.fullmatch(r"[\w@%+:,./~*\[\]-]+", text):
        return text
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def proxy_word(text: str) -> str:
    """For a ProxyCommand, which ssh gives to the user's shell and VSCodium splits itself, knowing no single quotes."""
    if re.fullmatch(r"[\w@%+:,./-][\w@%+:,./=-]*", text):
        return text
    # Shells differ on what these mean between double quotes, so they stand outside.
    pieces = re.split(r'(["$`!\\])', text)
    return "".join(f"\\{each}" if index % 2 else f'"{each}"' for index, each in enumerate(pieces) if each) or '""'


def ssh_path(path: str) -> str:
    """For options in which ssh expands %-tokens."""
    return ssh_word(path.replace("%", "%%"))


def ssh_glob(path: str) -> str:
    """A literal path inside an Include pattern."""
    return re.sub(r"[*?\[]", lambda match: f"[{match.group()}]", path)

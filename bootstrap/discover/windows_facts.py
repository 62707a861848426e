"""Asking Windows where its user's folders are. They cannot be guessed from a user name."""

import os
import shutil
import subprocess
from pathlib import Path

from bootstrap import locations
from bootstrap.facts import Windows
from bootstrap.formats import text
from bootstrap.transport import laptop

_POWERSHELL = "[Console]::OutputEncoding = [Text.Encoding]::UTF8; $env:USERPROFILE; $env:APPDATA"


def is_wsl() -> bool:
    if os.environ.get("WSL_DISTRO_NAME") or os.environ.get("WSL_INTEROP"):
        return True
    # A container on Docker Desktop has the same kernel, and no Windows to talk to.
    return bool(shutil.which("wslpath")) and b"microsoft" in laptop.read("/proc/version").lower()


def find(known: Windows | None) -> tuple[Windows | None, str]:
    """Windows's folders, if there is a Windows; and the problem, if it could not be asked."""
    if locations.is_native_windows():
        home = locations.home()
        app_data = os.environ.get("APPDATA", f"{home}/AppData/Roaming").replace("\\", "/")
        ssh = shutil.which("ssh") or ""
        return Windows(profile=home, app_data=app_data, native_profile=str(Path(home)), ssh=ssh), ""
    if known and os.path.isdir(known.profile):
        return known, ""
    if not is_wsl():
        return None, ""
    # /u, since cmd otherwise answers in a code page that loses accents.
    questions = (
        [_program("cmd.exe"), "/d", "/u", "/c", "set"],
        [_program("powershell.exe"), "-NoProfile", "-Command", _POWERSHELL],
    )
    for argv in questions:
        lines = _ask(argv)
        named = dict(line.partition("=")[::2] for line in lines)
        folders = [named.get("USERPROFILE", ""), named.get("APPDATA", "")] if "USERPROFILE" in named else lines[:2]
        here = [laptop.run(["wslpath", "-u", folder]).text.rstrip("\n") for folder in folders if folder]
        if here and os.path.isdir(here[0]):
            app_data = here[1] if here[1:] and os.path.isdir(here[1]) else f"{here[0]}/AppData/Roaming"
            cmd, ssh = _program("cmd.exe"), _program("ssh.exe")
            return Windows(profile=here[0], app_data=app_data, native_profile=folders[0], cmd=cmd, ssh=ssh), ""
    return None, "Windows did not say where your profile folder is"


def _program(name: str) -> str:
    if found := shutil.which(name):
        return found
    # A WSL may leave Windows's folders off PATH, and mount its drives elsewhere than in /mnt.
    output = laptop.run(["wslpath", "-u", "C:\\Windows\\System32"])
    folders = (output.text.rstrip("\n") + each for each in ("", "/OpenSSH", "/WindowsPowerShell/v1.0"))
    return "" if output.status else shutil.which(name, path=os.pathsep.join(folders)) or ""


def _ask(argv: list[str]) -> list[str]:
    try:
        output = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=15).stdout
    except (OSError, subprocess.TimeoutExpired):
        return []
    return text.decode(output).splitlines()

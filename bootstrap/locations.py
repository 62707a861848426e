"""Where things are on this machine."""

import os
import posixpath
import sys
from pathlib import Path

GET_WSL = "In PowerShell as an administrator, run `wsl --install` and restart. Then install labstrap in its Ubuntu."


def is_native_windows() -> bool:
    return sys.platform == "win32"


def home() -> str:
    return os.path.normpath(os.path.expanduser("~")).replace(os.sep, "/")


def home_is_redirected() -> bool:
    """Whether $HOME differs from the account's home, which is the only one that ssh looks in."""
    if is_native_windows():
        return False
    import pwd

    try:
        return os.path.realpath(pwd.getpwuid(os.getuid()).pw_dir) != os.path.realpath(home())
    except KeyError:
        return True


def state_directory() -> Path:
    import platformdirs

    return platformdirs.user_state_path("labstrap")


def setups_directory() -> Path:
    return state_directory() / "setups"


def spare_directory() -> Path:
    return state_directory() / "spare"


def sent_directory() -> Path:
    return state_directory() / "sent"


def bundled(name: str) -> Path:
    """A data folder: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


def expand(path: str, home: str) -> str:
    return posixpath.normpath(home + path[1:] if path == "~" or path.startswith("~/") else path)


def abbreviate(path: str, home: str) -> str:
    return "~" + path[len(home) :] if lies_in(path, home) and home != "/" else path


def lies_in(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")

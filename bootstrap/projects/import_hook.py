"""Makes an editable install give the code of the folder that a job runs in. labstrap copies it into environments.

Such an install names one folder of the project. With side folders there are several, which share the environment.
It runs at each start of the environment's Python, which may be 3.6, so it imports nothing that is not loaded.
"""

import os
import sys


def _split(path: str, project: str) -> "tuple[str, str, str]":
    """The projects' folder, the project's own or side folder in it, and the rest. All are empty outside those."""
    parts = os.path.realpath(path).split("/")
    for index, part in enumerate(parts):
        parent = "/".join(parts[:index])
        if part.partition("+")[0] == project and os.path.isdir(f"{parent}/.{project}.labstrap"):
            return parent, part, "/".join(["", *parts[index + 1 :]])
    return "", "", ""


def redirect(project: str) -> None:
    try:
        root, own, _ = _split(os.environ.get("LABSTRAP_CODE") or os.getcwd(), project)
    except OSError:
        return

    def moved(path: str) -> str:
        parent, folder, rest = _split(path, project) if project in path else ("", "", "")
        return f"{root}/{own}{rest}" if root and parent == root and folder != own else path

    # What the member has put on PYTHONPATH is meant as it is.
    chosen = set(map(os.path.abspath, os.environ.get("PYTHONPATH", "").split(":")))
    sys.path[:] = [path if path in chosen else moved(path) for path in sys.path]
    # setuptools keeps a table for a project whose packages do not lie in one folder of their own.
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable___"):
            mapping, namespaces = getattr(module, "MAPPING", {}), getattr(module, "NAMESPACES", {})
            mapping.update({package: moved(path) for package, path in mapping.items()})
            namespaces.update({package: list(map(moved, paths)) for package, paths in namespaces.items()})

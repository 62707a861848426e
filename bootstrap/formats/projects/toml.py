"""Which tool a TOML file or a lock of Python packages is for."""

import posixpath

from bootstrap.facts import Choices
from bootstrap.formats.projects import names, pixi, pyproject
from bootstrap.formats.projects.reading import Files, Reading, Table, Unusable, parse_toml, table_at, texts_at


def read(files: Files, name: str, choices: Choices) -> Reading | None:
    folder, base = posixpath.split(name)
    is_pixis = base.startswith("pixi") and files.get(folder, "pixi.toml") is not None
    manifest = posixpath.join(folder, "pixi.toml" if is_pixis else "pyproject.toml")
    text = files.get(manifest)
    if text is None and not base.startswith("pylock."):
        raise Unusable(f"the {'pixi' if 'pixi' in base else 'pyproject'}.toml that it belongs to is not there")
    document = parse_toml(text or "", manifest)
    table = document if is_pixis else table_at(document, "tool", "pixi")
    if base.startswith("pixi") or (not names.is_lock(base) and (table.get("workspace") or table.get("project"))):
        own = [] if is_pixis else texts_at(table_at(document, "project"), "dependencies")
        return pixi.read(files, manifest, table, own, choices)
    lock = base if names.is_lock(base) else _lock_beside(files, folder, choices)
    if lock == "uv.lock" or not (lock or _is_only_poetrys(document)):
        return pyproject.read(files, manifest, document, choices)
    from bootstrap.formats.projects import python_locks

    return python_locks.read(files, manifest if text is not None else name, lock, document, choices)


def _lock_beside(files: Files, folder: str, choices: Choices) -> str:
    """Where no lock can be obeyed, naming pyproject.toml is the way to do without."""
    locks = names.PYTHON_LOCKS[:1] if choices.no_uv and choices.file else names.PYTHON_LOCKS
    return next((each for each in locks if files.get(folder, each) is not None), "")


def _is_only_poetrys(document: Table) -> bool:
    """Its packages stand in Poetry's own table, and it is no package whose build would tell them."""
    poetry = table_at(document, "tool", "poetry")
    is_listed = table_at(poetry, "dependencies") and "dependencies" not in table_at(document, "project")
    return bool(is_listed) and poetry.get("package-mode") is False

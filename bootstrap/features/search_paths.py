"""Folders that go on PATH or MODULEPATH."""

from bootstrap.errors import Refusal


def require_searchable(key: str, folder: str) -> None:
    """`key` is the answer that the folder comes from."""
    if ":" in folder:
        raise Refusal(
            f"{key}: {folder} holds a colon, at which a search path such as PATH would split it",
            next_step=f"Name another folder with --set {key}=FOLDER.",
        )

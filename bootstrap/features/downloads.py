"""Where a file is fetched from."""

import re
from collections.abc import Sequence

from bootstrap.features.context import Context


def urls(context: Context, url: str, mirror_paths: Sequence[str] = ()) -> tuple[str, ...]:
    """With a mirror, the places where it may keep the file. The maker's address is then never contacted."""
    mirror = context.answers.text("download_mirror")
    path = re.sub(r"^\w+://[^/]*/", "", url)
    places = dict.fromkeys([path, path.rpartition("/")[2], *mirror_paths])
    return tuple(f"{mirror}/{place}" for place in places) if mirror else (url,)

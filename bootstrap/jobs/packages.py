"""A job's packages, as `list_packages` in contents.sh lists them."""

import json
import re
from typing import Any, NamedTuple

# These prefixes tell the other kinds from pip's.
CONDA, R = "conda:", "R:"


class Package(NamedTuple):
    version: str
    # pip's note of the address or the folder that it came from; empty for one from an index.
    origin: dict[str, Any]

    @property
    def follows_code(self) -> bool:
        """Whether it is an editable install, which is whatever its folder holds."""
        return bool(self.origin.get("dir_info", {}).get("editable"))

    @property
    def shown(self) -> str:
        commit = self.origin.get("vcs_info", {}).get("commit_id", "")
        return f"{self.version} at {commit[:12]}" if commit else self.version

    def requirement(self, name: str) -> str:
        """Write what brings this very package back. It is empty for one that was built from a folder."""
        if not self.origin:
            return f"{name}=={self.version}"
        if "dir_info" in self.origin:
            return ""
        vcs, url, inside = self.origin.get("vcs_info"), self.origin["url"], self.origin.get("subdirectory")
        address = f"{vcs['vcs']}+{url}@{vcs['commit_id']}" if vcs else url
        return f"{name} @ {address}" + (f"#subdirectory={inside}" if inside else "")


def read(text: str) -> dict[str, Package]:
    found = {}
    for record, origin in re.findall(r"(?m)^(\S+-\S+)(?: (\{.*\}))?$", text):
        if record.startswith(R):
            name, _, version = record.partition("-")
        elif record.count("-") > 1:
            name, *rest = f"{CONDA}{record}".rsplit("-", 2)
            version = " ".join(rest)
        else:
            name, _, version = record.partition("-")
            name = re.sub(r"[_.]+", "-", name).lower()
        found[name] = Package(version, json.loads(origin or "{}"))
    return found

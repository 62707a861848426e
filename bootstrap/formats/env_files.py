"""requirements.txt and environment.yml."""

import re
from typing import NamedTuple

from bootstrap.formats import requirements

CHANNEL = "conda-forge"


class EnvFile(NamedTuple):
    # Specs for conda, as written.
    conda: list[str]
    # The text of a requirements file for pip.
    pip: str
    ignored_channels: list[str]

    def checkable(self) -> list[str]:
        """What can be judged by a package's name and version, as pip's requirements."""
        lines = (re.sub(r"(^|\s)#.*|\s--.*", "", line).strip() for line in self.pip.replace("\\\n", " ").splitlines())
        candidates = [*map(_as_requirement, self.conda), *lines]
        return [each for each in candidates if each and not requirements.problem(each) and not each.endswith(".whl")]


def is_for_conda(name: str) -> bool:
    return name.lower().endswith((".yml", ".yaml"))


def parse(name: str, text: str) -> EnvFile:
    """Raises ValueError with the line and the cause."""
    if not is_for_conda(name):
        return EnvFile([], text, [])
    from bootstrap.formats import yaml_text

    def entries(node: yaml_text.Node, key: str) -> list[yaml_text.Node]:
        values = (
            [value.value for name, value in node.value if name.value == key] if isinstance(node.value, tuple) else []
        )
        return values[-1] if values and isinstance(values[-1], list) else []

    try:
        document = yaml_text.parse(text)
    except yaml_text.YamlError as error:
        raise ValueError(f"line {error.line}: {error}") from None
    conda, pip = [], []
    for entry in entries(document, "dependencies"):
        if not isinstance(entry.value, str):
            pip += [str(each.value) for each in entries(entry, "pip")]
            continue
        channel, _, spec = entry.value.rpartition("::")
        if channel not in ("", CHANNEL) or not re.fullmatch(r"\w[^:/]{0,255}", spec):
            named = entry.value[:80]
            raise ValueError(f"line {entry.line}: '{named}' is not a package of {CHANNEL}, the only channel used")
        conda.append(spec)
    if not conda and not pip:
        raise ValueError("it lists no dependencies")
    channels = [str(each.value) for each in entries(document, "channels") if each.value not in (CHANNEL, "nodefaults")]
    return EnvFile(conda, "".join(f"{line}\n" for line in pip), channels)


def _as_requirement(spec: str) -> str:
    match = re.fullmatch(r"([\w.-]+)\s*(==|=|)\s*(\d[\w.]*?)\.?\*?(?:[= ]\S*)?", spec)
    if match and (match[2] or " " in spec):
        exact = match[2] == "==" and "*" not in spec
        requirement = f"{match[1]}=={match[3]}{'' if exact else '.*'}"
    else:
        requirement = spec
    return requirement if not requirements.problem(requirement) else re.split(r"[^\w.-]", spec)[0]

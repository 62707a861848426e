"""requirements.txt, and the lines under `pip:` in a conda file."""

import posixpath
import re
from dataclasses import dataclass, field

from bootstrap.facts import Project
from bootstrap.formats import diffs, requirements
from bootstrap.formats.projects import exports
from bootstrap.formats.projects.reading import Files, Reading, Unusable

_MAX_DEPTH = 4
_OPTION = re.compile(r"(--[\w-]+|-\w)[\s=]*(.*)")
_LONG = {"-r": "--requirement", "-c": "--constraint", "-e": "--editable", "-f": "--find-links", "-i": "--index-url"}
_UV_KNOWS = (*_LONG.values(), "--extra-index-url", "--no-index", "--no-binary", "--only-binary")
_PIP_KNOWS = ("--pre", "--prefer-binary", "--trusted-host", "--require-hashes", "--use-feature", "--pypi-url")
_INCLUDING = re.compile(r"(?m)^(-[rc]|--requirement|--constraint)[ =]*([^/ =][^:\n]*)$")
_ARCHIVES = (".whl", ".tar.gz", ".zip", ".tgz", ".tar.bz2")


@dataclass
class Lines:
    """What a list of requirements holds, with the files that it includes."""

    files: Files
    # What can be judged by a name and a version.
    named: list[str] = field(default_factory=list)
    # Folders and archives, as written.
    local: list[str] = field(default_factory=list)
    included: list[str] = field(default_factory=list)
    has_index: bool = False
    needs_pip: bool = False

    def add(self, text: str, name: str, depth: int = 0, is_constraint: bool = False) -> None:
        for written in text.replace("\\\n", " ").splitlines():
            line = re.sub(r"(^|\s)#.*", "", written).strip()
            if option := _OPTION.fullmatch(line):
                self._option(_LONG.get(option[1], option[1]), option[2].strip("'\""), name, depth, is_constraint)
            elif line and not is_constraint:
                self.needs_pip |= bool(re.search(r"\s--(?!hash)", line))
                self._requirement(re.sub(r"\s--.*", "", line).strip(), name)

    def descriptions(self, folder: str) -> list[str | None]:
        """The files that say what each local folder needs."""
        folders = (each for each in self.local if not each.endswith(_ARCHIVES))
        names = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")
        return [self.files.get(folder, each, name) for each in folders for name in names]

    def _option(self, option: str, value: str, name: str, depth: int, is_constraint: bool) -> None:
        is_remote = "://" in value or value.startswith(("/", "$", "git+"))
        if option in ("--requirement", "--constraint") and not is_remote:
            text = self.files.get(posixpath.dirname(name), value)
            if text is None or depth > _MAX_DEPTH:
                raise Unusable(f"it refers to {value}, which {'is not there' if text is None else 'refers back to it'}")
            self.included.append(text)
            path = posixpath.join(posixpath.dirname(name), value)
            self.add(text, path, depth + 1, is_constraint or option == "--constraint")
        elif option in ("--editable", "--find-links") and not is_remote:
            self._local(value)
        elif not any(each.startswith(option) for each in (*_UV_KNOWS, *_PIP_KNOWS)):
            raise Unusable(f"{option} is not an option for a requirements file")
        self.has_index |= option == "--index-url"
        self.needs_pip |= option not in _UV_KNOWS or (option == "--editable" and "+" in value.partition(":")[0])

    def _local(self, path: str) -> None:
        self.local.append(posixpath.normpath(re.sub(r"^file:|\[.*\]$|\s*;.*", "", path)))

    def _requirement(self, line: str, name: str) -> None:
        if addressed := re.match(r"([\w.-]+)\s*(?:\[.*?\])?\s*@\s*([^;\s]+)\s*(;.*)?", line):
            self.named.append(f"{addressed[1]}{addressed[3] or ''}")
            if not re.match(r"[\w+]+://|[/$]", addressed[2]):
                self._local(addressed[2])
        elif "://" in line or line.startswith(("/", "$")):
            return
        elif line.startswith(".") or "/" in line.partition(";")[0] or line.endswith(_ARCHIVES):
            self._local(line)
        elif requirements.problem(line) and "${" not in line:
            raise Unusable(f"'{diffs.mask(line)[:80]}' is not a package requirement, such as numpy>=1.26")
        elif "${" not in line:
            self.named.append(line)


def read_package(files: Files, name: str) -> Reading | None:
    """A project that lists its packages in setup.py or setup.cfg, which only installing it can read."""
    folder, lines = posixpath.dirname(name), Lines(files, local=["."])
    if "install_requires" not in (files.get(name) or ""):
        return None
    project = Project(file=name, format="package", folder=folder, local=(".",))
    return Reading(project, {"requirements": "-e ."}, tuple(lines.descriptions(folder)))


def read(files: Files, name: str) -> Reading:
    written, lines = files.get(name) or "", Lines(files)
    text, notes = exports.installable(written)
    lines.add(text, name)
    # In requirements/dev.txt, `-e .` means the project's folder, and `-e ..` starts from the file's.
    is_from_top = lines.local and not any(each.startswith("..") for each in lines.local)
    folder = "" if is_from_top else posixpath.dirname(name)
    named, local = tuple(dict.fromkeys(lines.named)), tuple(lines.local)
    project = Project(file=name, format="requirements", folder=folder, requirements=named, local=local, notes=notes)
    step: dict[str, object] = {"has_index": lines.has_index, "needs_pip": lines.needs_pip}
    if notes:
        # These lines are installed instead of the file.
        within = posixpath.relpath(posixpath.dirname(name) or ".", folder or ".")
        step |= {"is_rewritten": True, "requirements": _INCLUDING.sub(rf"\1 {within}/\2", text)}
    # The empty list gives the stamp the shape that existing environments have stored.
    return Reading(project, step, ([], text, *lines.included, *lines.descriptions(folder)))

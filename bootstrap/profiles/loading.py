"""Reading a profile with all that it extends, and merging them."""

import os
import re
from typing import Any, NamedTuple

import msgspec

from bootstrap.errors import Refusal, did_you_mean
from bootstrap.formats import templates, text
from bootstrap.profiles import merging, repositories, sources, validation, values
from bootstrap.profiles.answers import checked
from bootstrap.profiles.question import Question
from bootstrap.profiles.resource_schema import PATH_KINDS
from bootstrap.profiles.schema import FORMAT, Pinned, Profile
from bootstrap.profiles.walker import Walker
from bootstrap.writer import digest

_BASE = "_common"
DEFAULT_SITE = "generic"
_MAX_CHAIN = 20
# Where Ansible's users list the roles and collections to download.
REQUIREMENTS = ("requirements.yml", "roles/requirements.yml", "collections/requirements.yml")


class _File(NamedTuple):
    source: str
    data: dict[str, Any]
    walker: Walker
    # Empty for a bundled site.
    digest: str

    @property
    def folder(self) -> str:
        return os.path.dirname(self.source) if self.source.startswith("/") else ""


def load(target: str) -> Pinned:
    """`target` is a site's name, a path, or an https or git address."""
    chain = _chain(target)
    problems = [problem for file in chain for problem in file.walker.problems]
    merged: dict[str, Any] = {}
    origins: dict[str, str] = {}
    hashes: dict[str, str] = {}
    for file in reversed(chain):
        origins |= _renumbered(file.walker.origins, merged)
        questions = merging.complete(merging.merged(merged, file.data))["questions"]
        problems += _normalise(file, msgspec.convert(questions, dict[str, Question]))
        problems += _normalise_machine(file, msgspec.convert(questions, dict[str, Question]))
        problems += _read_definitions(file, hashes)
        merged = merging.merged(merged, file.data)
    merged |= {"name": chain[0].data.get("name") or _name_from(chain[0].source), "extends": ""}
    profile = msgspec.convert(merging.complete(merged), Profile)
    problems += validation.mistakes(profile, origins)
    if problems:
        raise Refusal(*sorted(dict.fromkeys(problems), key=_position), next_step="Correct the profile and try again.")
    site = next(file.data["name"] for file in chain if not file.digest)
    hashes |= {file.source: file.digest for file in chain if file.digest}
    notes = [note for file in chain for note in file.walker.notes]
    return Pinned(profile=profile, site=site, source=chain[0].source, hashes=hashes, origins=origins, notes=notes)


def _chain(target: str) -> list[_File]:
    """The profile, then its parent, and so on."""
    chain = [_read(_locate(target, None), target)]
    while chain[-1].source != _BASE:
        child = chain[-1]
        parent = child.data.get("extends", "").strip() or (DEFAULT_SITE if child.digest else _BASE)
        where = child.walker.origins.get("extends", child.source)
        try:
            source = parent if parent == _BASE and not child.digest else _locate(parent, child)
            if source in (file.source for file in chain) or len(chain) > _MAX_CHAIN:
                loop = " > ".join([*(file.source for file in chain), source])
                next_step = "Let one of them extend a site. List those with: labstrap sites"
                raise Refusal(f"the profiles extend each other in a loop: {loop}", next_step=next_step)
            chain.append(_read(source, source))
        except Refusal as refusal:
            problems = (each if each.startswith(f"{parent}:") else f"{where}: {each}" for each in refusal.problems)
            raise type(refusal)(*child.walker.problems, *problems, next_step=refusal.next_step) from None
    return chain


def _locate(target: str, child: _File | None) -> str:
    if not sources.is_location(target):
        if target.lower() not in sources.site_names():
            hint = did_you_mean(target.lower(), sources.site_names())
            raise Refusal(f"there is no site named '{target}'. {hint}", next_step="List them with: labstrap sites")
        return target.lower()
    if address := repositories.parse(target):
        return str(address)
    if child and not sources.is_url(target) and (address := repositories.parse(child.source)):
        return str(address.beside(target))
    if child and sources.is_url(child.source) and not repositories.parse(child.source):
        from urllib.parse import urljoin

        return urljoin(child.source, target)
    if sources.is_url(target):
        return target
    return os.path.abspath(os.path.join(child.folder if child else "", os.path.expanduser(target)))


def _read(source: str, label: str) -> _File:
    is_site = not sources.is_location(source)
    content = sources.read(sources.site_file(source) if is_site else source)
    # A value's origin tells a site's from a lab's, whatever the lab's file is called.
    walker = Walker(f"site {source}" if is_site else f"./{label}" if label.startswith("site ") else label)
    data = walker.read(content, Profile)
    if data.get("format", FORMAT) != FORMAT:
        problem = f"{walker.origins['format']}: this labstrap reads format {FORMAT}, not {data['format']}"
        raise Refusal(problem, next_step="Upgrade labstrap.")
    if not data and not walker.problems:
        raise Refusal(f"{label}: the profile is empty", next_step="Write one with: labstrap profile new")
    return _File(source, data, walker, "" if is_site else digest(content))


def _normalise(file: _File, questions: dict[str, Question]) -> list[str]:
    """Bring a file's answers and paths into the form that no longer depends on where the file is."""
    origins = {key.removeprefix("answers."): origin for key, origin in file.walker.origins.items() if "answers." in key}
    written = file.data.get("answers", {})
    # Each member's folder in it is named after them anyway.
    if isinstance(homes := written.get("homes"), str):
        written["homes"] = re.sub(r"(?<=.)/\{\{\s*user\s*\}\}/?\s*$", "", homes)
    # Those with placeholders are checked once they are filled in.
    unfilled = {key: value for key, value in written.items() if key in questions and templates.keys_used(str(value))}
    plain = {key: value for key, value in written.items() if key not in unfilled}
    file.data["answers"], problems = checked(plain, questions, origins, file.folder)
    file.data["answers"] |= {key: values.split(questions[key], value) for key, value in unfilled.items()}
    for key, question in file.data.get("questions", {}).items():
        if "default" in question and "{{" not in question["default"]:
            where = {key: file.walker.origins[f"questions.{key}.default"]}
            layer, mistakes = checked({key: question["default"]}, questions, where, file.folder)
            question["default"], problems = layer.get(key, ""), problems + mistakes
    for resource in file.data.get("resources", []):
        for kind in (*PATH_KINDS, "creates", "in"):
            path = resource.get(kind, "").strip()
            if (
                path
                and resource.get("place") == "laptop"
                and file.folder
                and not path.startswith(("/", "~", "{{", "$"))
            ):
                resource[kind] = os.path.normpath(os.path.join(file.folder, path))
    return problems


def _normalise_machine(file: _File, questions: dict[str, Question]) -> list[str]:
    """Its files are only located. Reading them is left to an admin's run, since a member may have the profile alone."""
    machine, problems = file.data.get("machine", {}), []

    def beside(path: str) -> str:
        return _locate(path.strip() if "/" in path else f"./{path.strip()}", file)

    for key in (key for key in ("hosts", "roster") if machine.get(key) and isinstance(machine[key], str)):
        machine[key] = beside(machine[key])
    for settings in (machine, *machine.get("groups", {}).values()):
        for each in settings.get("repositories", {}).values():
            if each.get("key") and "\n" not in each["key"].strip():
                each["key"] = beside(each["key"])
        for each in settings.get("resources", []):
            if each.get("src", "").strip():
                each["src"] = beside(_in_files(each["src"].strip(), file.folder))
        for each in settings.get("roles", []):
            role = each.get("role", "").strip()
            if role and not sources.is_url(role) and _is_folder(role, each.get("version", ""), file.folder):
                path = os.path.expanduser(role) if "/" in role else f"roles/{role}"
                each["role"] = beside(path) if file.folder else f"./{os.path.normpath(path)}"
    for name, group in machine.get("groups", {}).items():
        written = group.get("answers", {})
        origins = {key: file.walker.origins[f"machine.groups.{name}.answers.{key}"] for key in written}
        group["answers"], mistakes = checked(written, questions, origins, file.folder)
        problems += mistakes
    return problems


def _is_folder(role: str, version: str, folder: str) -> bool:
    """Tell whether a role is the lab's own. As in Ansible, a folder under `roles` goes before a download."""
    if "/" in role or (folder and not version and os.path.isdir(f"{folder}/roles/{role}")):
        return True
    may_be_elsewhere = folder and any(os.path.exists(f"{folder}/{name}") for name in (*REQUIREMENTS, "ansible.cfg"))
    return "." not in role and not may_be_elsewhere


def _in_files(path: str, folder: str) -> str:
    """As in Ansible, a source is first looked for under `files`."""
    return f"files/{path}" if folder and not path.startswith("/") and os.path.isfile(f"{folder}/files/{path}") else path


def _read_definitions(file: _File, hashes: dict[str, str]) -> list[str]:
    """Put a container definition's text in place of its path, so that it is pinned with the profile."""
    problems = []
    for name, image in file.data.get("images", {}).items():
        path = image.get("definition", "").strip()
        if path and "\n" not in path:
            try:
                source = _locate(path if "/" in path else f"./{path}", file)
                content = sources.read(source)
                image["definition"], notes = text.read(content, path)
                hashes[source] = digest(content)
                file.walker.notes += notes
            except text.Undecodable as error:
                problems.append(f"{path}: {error}. Save the file as UTF-8")
            except Refusal as refusal:
                problems.append(f"{file.walker.origins[f'images.{name}.definition']}: {refusal.problems[0]}")
    return problems


def _renumbered(origins: dict[str, str], parent: dict[str, Any]) -> dict[str, str]:
    def shifted(match: re.Match[str]) -> str:
        earlier: Any = parent
        for key in match[1].split("."):
            earlier = earlier.get(key, {})
        return f"{match[1]}.{int(match[2]) + len(earlier)}"

    additive = rf"^((?:machine\.(?:groups\.[^.]+\.)?)?(?:{'|'.join(merging.ADDITIVE)}))\.(\d+)"
    return {re.sub(additive, shifted, key): origin for key, origin in origins.items()}


def _name_from(source: str) -> str:
    path = address.stem.rpartition(":")[2] if (address := repositories.parse(source)) else source.split("?")[0]
    stem = os.path.splitext(os.path.basename(path))[0]
    name = re.sub(r"[^a-z0-9_-]+", "-", stem.lower()).strip("-_")[:32]
    return name if values.NAME.fullmatch(name) else "lab"


def _position(problem: str) -> tuple[str, int]:
    match = re.match(r"(.*?):(\d+): ", problem)
    return (match[1], int(match[2])) if match else (problem, 0)

"""conda-lock.yml, and conda's explicit lists."""

import contextlib
import posixpath
import re

from bootstrap.facts import Choices, Project
from bootstrap.formats import diffs
from bootstrap.formats.projects import channels, conda, cuda
from bootstrap.formats.projects.reading import Files, Reading, Unusable

_ADDRESS = re.compile(r"://([^\s#]*)/(noarch|(?:linux|osx|win)-\w+)/(?:python-(\d+\.\d+))?")
_SELECTED = re.compile(r"(?m)^.*# *\[.*\] *$")


def read(files: Files, name: str, choices: Choices) -> Reading:
    text, (folder, lock) = files.get(name) or "", posixpath.split(name)
    is_explicit, platform = bool(re.search(r"(?m)^@EXPLICIT", text)), f"linux-{choices.processor or '64'}"
    found = _ADDRESS.findall(text)
    if not is_explicit and not (found and lock.endswith((".yml", ".yaml"))):
        raise Unusable("it is no lock of conda packages, nor any other that labstrap knows")
    platforms = sorted({each for _, each, _ in found} - {"noarch"})
    if platforms and (platform not in platforms or (is_explicit and platforms != [platform])):
        remedy = f"conda-lock lock --platform {platform}{' --kind explicit' if is_explicit else ''}"
        problem = f"it is for {', '.join(platforms)}, and the host is {platform}"
        raise Unusable(f"{problem}. On your laptop, this makes one from the project's environment.yml: {remedy}")
    own = [(channel, python) for channel, each, python in found if each in (platform, "noarch")]
    used = list(dict.fromkeys(diffs.mask(f"//{channel}")[2:].partition("/")[2] or channel for channel, _ in own))
    if not choices.anaconda and (licensed := [each for each in used if channels.is_licensed(each)]):
        allowing = (
            "If your institute has Anaconda's licence, answer anaconda_channels=yes. If not, lock it with conda-forge"
        )
        raise Unusable(f"it has packages from Anaconda's own {', '.join(licensed)}. {allowing}")
    sources = [] if is_explicit else [posixpath.join(folder, each) for each in re.findall(r"(?m)^ *- (\S+ml)$", text)]
    readings = [reading for each in sources if (reading := _source(files, each, choices))]
    variables = {key: value for each in readings for key, value in each.step["variables"].items()}
    python = next((each for _, each in own if each), "")
    project = Project(
        file=name,
        format="conda",
        folder=folder,
        lock=lock,
        python=f"python={python}" if python else "",
        conda=tuple(each for reading in readings for each in reading.project.conda),
        requirements=tuple(each for reading in readings for each in reading.project.requirements),
        channels=tuple(used),
        has_variables=bool(variables),
    )
    step: dict[str, object] = {
        "locker": "explicit" if is_explicit else "conda-lock",
        "platform": platform,
        "variables": variables,
    }
    step |= {"mirror": choices.mirror} | ({} if is_explicit else {"extras": list(choices.extras)})
    step |= {} if is_explicit else {"groups": list(choices.groups)}
    identity = (text, *variables.items(), choices.extras, choices.groups)
    step |= {"channels": channels.plan([], [], choices).channels}
    return Reading(project, step | cuda.keys(choices, []), identity)


def _source(files: Files, name: str, choices: Choices) -> Reading | None:
    """A file that the lock was made from, as far as it holds for every platform and for every install."""
    text = files.get(name)
    if text is None or re.search(r"(?m)^category: *(?!main)\w", text):
        return None
    with contextlib.suppress(Unusable):
        return conda.read(Files({name: _SELECTED.sub("", text)}), name, choices)
    return None

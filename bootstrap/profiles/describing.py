"""Profiles as text and as a schema, for those who write them."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
import yaml

from bootstrap.profiles import loading, sources
from bootstrap.profiles.answers import Answers, Layer
from bootstrap.profiles.question import Question
from bootstrap.profiles.schema import FORMAT, Profile
from bootstrap.profiles.values import LIST_TYPES

# YAML gives an editor numbers and booleans where labstrap reads text.
_SCALAR = ["string", "number", "boolean", "null"]
_OWN = {"you": "your answer", "discovered": "found by labstrap"}
_RESOURCES_EXAMPLE = """
# Further folders, files, links, lines and commands for every member:
# resources:
#   - link: ~/datasets
#     to: /mnt/lab/datasets
#   - block: ~/.bashrc
#     content: umask 007
#   - run: tar -xf /mnt/lab/sample.tar
#     creates: ~/sample
"""


def new_profile(name: str, site: str, answers: Layer, questions: Mapping[str, Question]) -> str:
    lines = [f"format: {FORMAT}", f"name: {_inline(name)}", f"extends: {_inline(site)}", "answers:"]
    for key, value in answers.items():
        lines += [f"  # {questions[key].lab_prompt or questions[key].prompt}", f"  {key}: {_inline(value)}"]
    return "\n".join(lines) + "\n" + _RESOURCES_EXAMPLE


def merged_values(answers: Answers) -> Iterator[tuple[str, Any, str]]:
    """Each value that counts, with its dotted key and where it came from. Questions show as their answers."""
    pinned = answers.pinned
    cluster = f"clusters.{answers.text('cluster')}"

    def origin(*keys: str) -> str:
        found = next(filter(None, map(pinned.origins.get, keys)), "")
        return found or (origin(*(key.rpartition(".")[0] for key in keys)) if "." in keys[-1] else "the file's name")

    for key, question in answers.questions.items():
        if answers.text(key) or answers.sources[key] == "you":
            value = answers.items(key) if question.type in LIST_TYPES else answers.text(key)
            source = origin(f"answers.{key}", f"{cluster}.defaults.{key}", f"questions.{key}.default")
            yield f"answers.{key}", value, _OWN.get(answers.sources[key], source)
    for key, value in _flat("", msgspec.to_builtins(answers.profile)):
        if key.split(".")[0] not in ("answers", "questions", "clusters"):
            yield key, value, origin(f"{cluster}.{key}", key)


def json_schema() -> dict[str, Any]:
    schema: dict[str, Any] = _loosened(msgspec.json.schema(Profile))
    profile = schema["$defs"]["Profile"]
    sites = [loading.load(name).profile for name in sources.site_names()]
    described: dict[str, Any] = {}
    for key, question in ((key, question) for site in sites for key, question in site.questions.items()):
        entry = described.setdefault(key, {"description": question.prompt, "examples": []})
        entry["type"] = [*_SCALAR, *(["array"] if question.type in LIST_TYPES else [])]
        entry["examples"] = list(dict.fromkeys(entry["examples"] + question.choices))
    profile["properties"]["answers"] = {"type": ["object", "null"], "properties": described}
    profile["properties"]["extends"]["examples"] = sources.site_names()
    # A profile with questions of its own, or a parent that may have some, can hold further answers.
    profile["if"] = {"not": {"required": ["questions"]}, "properties": {"extends": {"enum": sources.site_names()}}}
    profile["then"] = {"properties": {"answers": {"propertyNames": {"enum": list(described)}}}}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _loosened(node: Any) -> Any:
    if isinstance(node, list):
        return list(map(_loosened, node))
    if not isinstance(node, dict):
        return node
    loosened = {key: _loosened(value) for key, value in node.items()}
    if node.get("type") == "string":
        loosened["type"] = _SCALAR
    elif node.get("type") == "object" and "title" in node:
        loosened |= {"additionalProperties": False, "patternProperties": {"^x-": {}}}
    return loosened


def _flat(prefix: str, value: Any) -> Iterator[tuple[str, Any]]:
    is_nested = isinstance(value, list) and any(isinstance(each, dict) for each in value)
    if not isinstance(value, dict) and not is_nested:
        yield prefix, value
        return
    for key, each in enumerate(value) if is_nested else value.items():
        yield from _flat(f"{prefix}.{key}".lstrip("."), each)


def _inline(value: object) -> str:
    return str(yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, width=10**6)).strip()[1:-1]

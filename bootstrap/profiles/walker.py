"""Checking a YAML file against the schema, noting every mistake and where each value stands."""

import functools
import re
from typing import Any

from msgspec import inspect

from bootstrap.errors import Refusal, did_you_mean
from bootstrap.formats import text, yaml_text
from bootstrap.formats.yaml_text import Node
from bootstrap.profiles.values import yes_or_no

# Mappings whose keys are answers' names, and get the same tolerance as the schema's own keys.
_KEYED_BY_ANSWER = ("", "answers", "questions", "defaults", "lookups")
# Keys with this prefix are free, to hold YAML anchors.
_SCRATCH_PREFIX = "x_"
_INVALID = object()
# A profile is read with each that it extends, and all have one shape.
_type_info = functools.cache(inspect.type_info)


def key_name(written: str) -> str:
    return re.sub(r"[\s-]+", "_", written.strip().lower())


class Walker:
    def __init__(self, label: str) -> None:
        self.label = label
        self.problems: list[str] = []
        self.origins: dict[str, str] = {}
        # What the writer should know of how the file was read.
        self.notes: list[str] = []

    def read(self, data: bytes, shape: Any) -> dict[str, Any]:
        try:
            written, self.notes = text.read(data, self.label)
            node = yaml_text.parse(written)
        except text.Undecodable as error:
            raise Refusal(f"{self.label}: {error}", next_step="Save the file as UTF-8 in your editor.") from None
        except yaml_text.YamlError as error:
            raise Refusal(f"{self.label}:{error.line}: {error}") from None
        value = self._value(node, _type_info(shape), "")
        return value if isinstance(value, dict) else {}

    def _value(self, node: Node, shape: inspect.Type, path: str) -> Any:
        if isinstance(shape, inspect.AnyType):
            return yaml_text.typed(node)
        if node.tag == "!vault":
            return self._mistake(node, path, "cannot be a !vault value; only a role's vars can")
        if isinstance(shape, inspect.UnionType):
            is_list = isinstance(node.value, list)
            fitting = (each for each in shape.types if isinstance(each, inspect.ListType) == is_list)
            shape = next(fitting, shape.types[0])
        if isinstance(shape, inspect.StructType | inspect.DictType):
            return self._mapping(node, shape, path)
        if isinstance(shape, inspect.ListType):
            return self._list(node, shape.item_type, path)
        if not isinstance(node.value, str):
            return self._mistake(node, path, "should be a single value")
        return node.value if isinstance(shape, inspect.StrType) else self._scalar(node, shape, path)

    def _scalar(self, node: Node, shape: inspect.Type, path: str) -> Any:
        word = str(node.value).strip().lower()
        if isinstance(shape, inspect.LiteralType):
            if word in shape.values:
                return word
            hint = did_you_mean(word, [*map(str, shape.values)])
            return self._mistake(node, path, f"cannot be '{node.value}'. {hint}")
        if isinstance(shape, inspect.BoolType):
            return yes_or_no(word) == "yes" if yes_or_no(word) else self._mistake(node, path, "should be yes or no")
        whole = re.fullmatch(r"([0-9]{1,15})(\.0+)?", word)
        return int(whole[1]) if whole else self._mistake(node, path, "should be a whole number")

    def _list(self, node: Node, shape: inspect.Type, path: str) -> Any:
        if node.value == "":
            return []
        if not isinstance(node.value, list):
            if isinstance(node.value, str) and isinstance(shape, inspect.StrType):
                return [node.value]
            return self._mistake(node, path, "should be a list, each item starting with '- '")
        items: list[Any] = []
        for child in node.value:
            place = f"{path}.{len(items)}"
            if not isinstance(shape, inspect.StrType):
                self.origins[place] = f"{self.label}:{child.line}"
            if (value := self._value(child, shape, place)) is not _INVALID:
                items.append(value)
        return items

    def _mapping(self, node: Node, shape: inspect.StructType | inspect.DictType, path: str) -> Any:
        if node.value == "":
            return {}
        if isinstance(node.value, str) and isinstance(shape, inspect.StructType) and hasattr(shape.cls, "shorthand"):
            return {shape.cls.shorthand: node.value}
        if not isinstance(node.value, tuple):
            return self._mistake(node, path, "should hold lines of the form 'key: value'")
        fields = {each.encode_name: each.type for each in shape.fields} if isinstance(shape, inspect.StructType) else {}
        found: dict[str, Any] = {}
        lines: dict[str, int] = {}
        for key, child in node.value:
            name = key_name(str(key.value)) if fields or path.split(".")[-1] in _KEYED_BY_ANSWER else str(key.value)
            place = f"{path}.{name}".lstrip(".")
            if name in lines:
                self.problems.append(f"{self.label}:{key.line}: '{name}' is already set on line {lines[name]}")
            elif isinstance(shape, inspect.DictType) or name in fields:
                lines[name] = key.line
                self.origins[place] = f"{self.label}:{key.line}"
                child_shape = shape.value_type if isinstance(shape, inspect.DictType) else fields[name]
                if (value := self._value(child, child_shape, place)) is not _INVALID:
                    found[name] = value
            elif not name.startswith(_SCRATCH_PREFIX):
                hint = did_you_mean(name, [*fields])
                self.problems.append(f"{self.label}:{key.line}: unknown key '{key.value}'. {hint}")
        return found

    def _mistake(self, node: Node, path: str, cause: str) -> object:
        name = next((part for part in reversed(path.split(".")) if not part.isdigit()), "")
        self.problems.append(f"{self.label}:{node.line}: {name or 'the file'} {cause}")
        return _INVALID

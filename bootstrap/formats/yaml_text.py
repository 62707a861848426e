"""YAML read as text with line numbers, within limits. The schema, not YAML, decides what a scalar means."""

import re
from typing import Any, NamedTuple

import yaml

MAX_DEPTH = 50
MAX_NODES = 100_000
_MERGE_KEY = "<<"
# After a key or a dash, where YAML needs an ordinary space.
_NO_BREAK = re.compile(r" *(- +)?([\w.-]+:|-)?[\xa0\u2007\u202f]")
_NO_BREAK_HINT = (
    "this line has a no-break space, as text from a web page often does; type an ordinary space in its place"
)
_NULLS = ("", "null", "Null", "NULL")
# As Ansible writes them in JSON.
ANSIBLE_TAGS = {"!vault": "__ansible_vault", "!unsafe": "__ansible_unsafe"}
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class YamlError(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


class Node(NamedTuple):
    """A scalar is a str, a sequence a list of nodes, and a mapping a tuple of (key, value) nodes."""

    line: int
    value: "str | list[Node] | tuple[tuple[Node, Node], ...]"
    # How many nodes it stands for, and how deep they go, once aliases are expanded.
    size: int = 1
    depth: int = 0
    is_quoted: bool = False
    tag: str = ""


def typed(node: Node) -> Any:
    """As Ansible would read it, for values that have no schema."""
    if isinstance(node.value, list):
        return list(map(typed, node.value))
    if isinstance(node.value, tuple):
        return {key.value: typed(value) for key, value in node.value}
    if node.tag in ANSIBLE_TAGS:
        return {ANSIBLE_TAGS[node.tag]: node.value}
    if node.is_quoted or not re.fullmatch(r"(?i)|yes|no|true|false|on|off|-?\d{1,15}(\.\d+)?", node.value):
        return node.value
    return yaml.safe_load(node.value)


def parse(text: str) -> Node:
    try:
        return _Reader(text).document()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = mark.line if mark else 0
        # Without a space after its colon a key runs on, so the parser may stumble only on a later line.
        for number, written in reversed(list(enumerate(text.splitlines()[: line + 1], 1))):
            if _NO_BREAK.match(written):
                raise YamlError(number, _NO_BREAK_HINT) from None
        raise YamlError(line + 1, _with_hint(str(error.problem), "".join(text.splitlines()[line : line + 1]))) from None
    except yaml.YAMLError:
        control = re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f]", text)
        line = text.count("\n", 0, control.start() if control else 0) + 1
        raise YamlError(line, "this is not a text file, or holds a control character") from None


def _with_hint(problem: str, line: str) -> str:
    if "nesting depth" in problem:
        return f"it is nested more than {MAX_DEPTH} levels deep"
    if "\t" in line:
        return "YAML is indented with spaces, and this line has a tab"
    if re.search(r":\s+\{\{", line):
        return "a value that starts with {{ needs quotes around it"
    return f"this is not valid YAML: {problem}"


class _Reader:
    def __init__(self, text: str) -> None:
        self.events = yaml.parse(text, Loader=_Loader)
        self.anchors: dict[str, Node] = {}
        self.count = 0

    def document(self) -> Node:
        documents = [self._node(event, 0) for event in self.events if isinstance(event, yaml.NodeEvent)]
        filled = [node for node in documents if node.value != ""]
        if len(filled) > 1:
            raise YamlError(filled[1].line, "the file holds more than one YAML document")
        return filled[0] if filled else Node(1, ())

    def _node(self, event: Any, level: int) -> Node:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise YamlError(line, f"*{event.anchor} refers to no finished &{event.anchor}")
            node = self.anchors[event.anchor]
            self._check_limits(line, node.size, level + node.depth)
            return node
        self._check_limits(line, 1, level)
        if isinstance(event, yaml.ScalarEvent):
            text = "" if not event.style and event.value in _NULLS else event.value
            if not event.style and _NO_BREAK.match(text):
                raise YamlError(line, _NO_BREAK_HINT)
            node = Node(line, text, is_quoted=bool(event.style), tag=event.tag or "")
        else:
            node = self._collection(event, line, level)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def _collection(self, start: Any, line: int, level: int) -> Node:
        children = []
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            children.append(self._node(event, level + 1))
        size = 1 + sum(child.size for child in children)
        depth = 1 + max((child.depth for child in children), default=0)
        if isinstance(start, yaml.SequenceStartEvent):
            return Node(line, children, size, depth)
        return Node(line, _merged(list(zip(children[::2], children[1::2], strict=True))), size, depth)

    def _check_limits(self, line: int, size: int, depth: int) -> None:
        self.count += size
        if self.count > MAX_NODES:
            raise YamlError(line, f"the file expands to more than {MAX_NODES:,} values")
        if depth > MAX_DEPTH:
            raise YamlError(line, f"the file is nested more than {MAX_DEPTH} levels deep")


def _merged(pairs: list[tuple[Node, Node]]) -> tuple[tuple[Node, Node], ...]:
    for key, _ in pairs:
        if not isinstance(key.value, str):
            raise YamlError(key.line, "a value that starts with {{ needs quotes around it")
    own = [(key, value) for key, value in pairs if key.value != _MERGE_KEY]
    taken = {str(key.value) for key, _ in own}
    for merge in (value for key, value in pairs if key.value == _MERGE_KEY):
        for source in merge.value if isinstance(merge.value, list) else [merge]:
            if not isinstance(source.value, tuple):
                raise YamlError(source.line, "<< needs a mapping to merge")
            own += [(key, value) for key, value in source.value if key.value not in taken]
            taken.update(str(key.value) for key, _ in source.value)
    return tuple(own)

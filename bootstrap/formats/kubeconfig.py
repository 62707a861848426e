"""Reading a kubeconfig, and adding or removing entries so that its other lines stay."""

import json
from typing import Any

SECTIONS = {"clusters": "cluster", "users": "user", "contexts": "context"}
_SECRET_KEYS = {"token", "password", "client-key-data", "id-token", "refresh-token", "access-token", "client-secret"}
# What a login or a project's selection writes.
_NOT_OURS = {*_SECRET_KEYS, "auth-flow", "namespace", "extensions", "client-certificate-data"}

Config = dict[str, Any]
Entry = dict[str, Any]


def parse(data: bytes) -> Config:
    """Raises ValueError with the line at fault, and never with the line's text."""
    import yaml

    from bootstrap.formats import text, yaml_text

    source = text.decode(data)
    try:
        document = yaml_text.parse(source)
        config = yaml.load(source, getattr(yaml, "CSafeLoader", yaml.SafeLoader)) or {}
    except yaml_text.YamlError as error:
        raise ValueError(f"line {error.line}: {error}") from None
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise ValueError(f"line {mark.line + 1 if mark else 1}: this is not a value that kubectl reads") from None
    if not isinstance(config, dict) or not isinstance(document.value, tuple):
        raise ValueError(f"line {document.line}: this is not a kubeconfig")
    for key, node in document.value:
        body = SECTIONS.get(str(key.value))
        entries = config.get(key.value) or []
        if body and not (isinstance(entries, list) and all(_is_entry(entry, body) for entry in entries)):
            raise ValueError(f"line {node.line}: '{key.value}' should be a list of entries, each with a name")
    return config


def _is_entry(entry: Any, body: str) -> bool:
    return isinstance(entry, dict) and isinstance(entry.get("name"), str) and isinstance(entry.get(body) or {}, dict)


def find(config: Config, section: str, name: str) -> Entry | None:
    return next((entry for entry in config.get(section) or [] if entry["name"] == name), None)


def site_entries(config: Config, named: str = "") -> dict[str, Entry]:
    """The named, current or only context, with its cluster and user."""
    contexts = config.get("contexts") or []
    if named and not find(config, "contexts", named):
        raise ValueError(f"it has no context {named}, only {', '.join(each['name'] for each in contexts) or 'none'}")
    only = contexts[0] if len(contexts) == 1 else None
    context = find(config, "contexts", named or config.get("current-context", "")) or only
    links = (context or {}).get("context") or {}
    cluster, user = find(config, "clusters", links.get("cluster", "")), find(config, "users", links.get("user", ""))
    if not (context and cluster and user):
        raise ValueError("it has no current context with a cluster and a user")
    if (cluster.get("cluster") or {}).get("insecure-skip-tls-verify"):
        raise ValueError("it switches off the check of the server's certificate")
    return {"clusters": cluster, "users": user, "contexts": context}


def without_secrets(value: Any) -> Any:
    if not isinstance(value, dict):
        return [without_secrets(each) for each in value] if isinstance(value, list) else value
    # A credential plugin's variables may be secrets too.
    return {key: without_secrets(each) for key, each in value.items() if key not in _SECRET_KEYS and key != "env"}


def differences(wanted: Any, actual: Any, key: str = "") -> list[str]:
    """The keys at which an entry is not as the site gives it."""
    if not isinstance(wanted, dict) or not isinstance(actual, dict):
        return [] if wanted == actual or str(wanted).lower() == str(actual).lower() == "true" else [key]
    found = [each for name in wanted.keys() - _NOT_OURS for each in differences(wanted[name], actual.get(name), name)]
    weakening = ("insecure-skip-tls-verify", "certificate-authority", "certificate-authority-data")
    return sorted(found + [name for name in weakening if actual.get(name) and name not in wanted])


def mended(wanted: Any, actual: Any) -> Any:
    """The site's entry, with what a login has written in the user's."""
    if not isinstance(wanted, dict) or not isinstance(actual, dict):
        return wanted
    kept = {key: value for key, value in actual.items() if key in _NOT_OURS}
    return {key: mended(value, actual.get(key)) for key, value in wanted.items()} | kept


def shown(entry: Entry) -> list[str]:
    import yaml

    lines = yaml.safe_dump(without_secrets(entry), sort_keys=False, width=10**6).splitlines()
    return [line if len(line) < 100 else f"{line[:60]}..." for line in lines]


def edited(data: bytes, entries: dict[tuple[str, str], Entry | None], current: str | None = None) -> bytes:
    """Set entries by section and name; None removes one. `current` sets the current context."""
    import yaml

    config, text = parse(data), data.decode("utf-8", "replace")
    newline = "\r\n" if "\r\n" in text else "\n"
    if not config:
        config = {"apiVersion": "v1", "kind": "Config"}
        text = _ended(text, newline) + f"apiVersion: v1{newline}kind: Config{newline}"
    try:
        for (section, name), entry in entries.items():
            text = _spliced(text, section, name, entry, newline)
        if current is not None:
            text = _with_value(text, "current-context", f" {json.dumps(current)}", newline)
    except (yaml.YAMLError, TypeError, AttributeError):
        text = ""
    for (section, name), entry in entries.items():
        others = [each for each in config.get(section) or [] if each["name"] != name]
        config[section] = [*others, entry] if entry else others
    config |= {} if current is None else {"current-context": current}
    if _means(text, config):
        return text.encode()
    # JSON, flow style or anchors: written afresh, as kubectl itself does at every login.
    if data.lstrip().startswith(b"{"):
        return (json.dumps(config, indent=2, default=str) + "\n").encode()
    return yaml.safe_dump(config, sort_keys=False).encode()


def _means(text: str, config: Config) -> bool:
    try:
        return _with_lists(parse(text.encode())) == _with_lists(config)
    except ValueError:
        return False


def _with_lists(config: Config) -> Config:
    """An empty section may be written as null."""
    return config | {section: config[section] or [] for section in SECTIONS if section in config}


def _ended(text: str, newline: str) -> str:
    return text + newline if text and not text.endswith("\n") else text


def _top(text: str, key: str) -> Any:
    import yaml

    document: Any = yaml.compose(text)
    return next(((name, value) for name, value in document.value if name.value == key), None)


def _with_value(text: str, key: str, value: str, newline: str) -> str:
    pair = _top(text, key)
    if pair is None:
        return f"{_ended(text, newline)}{key}:{value}{newline}"
    return f"{text[: pair[0].end_mark.index]}:{value}{text[pair[1].end_mark.index :]}"


def _spliced(text: str, section: str, name: str, entry: Entry | None, newline: str) -> str:
    import yaml

    pair = _top(text, section)
    items = pair[1].value if pair and isinstance(pair[1].value, list) else []
    dumped = yaml.safe_dump([entry], sort_keys=False, width=10**6).splitlines() if entry else []
    if not items:
        return _with_value(text, section, "".join(newline + line for line in dumped), newline) if entry else text
    lines = _ended(text, newline).splitlines(keepends=True)
    spans = [(item.start_mark.line, _last_line(item) + 1) for item in items]
    lines[spans[-1][1] : spans[-1][1]] = [" " * pair[1].start_mark.column + line + newline for line in dumped]
    for item, (first, end) in reversed(list(zip(items, spans, strict=True))):
        if any(key.value == "name" and value.value == name for key, value in item.value):
            del lines[first:end]
    return "".join(lines)


def _last_line(node: Any) -> int:
    """A block collection's own end mark lies beyond the comments that follow it."""
    if not isinstance(node.value, list) or not node.value or node.flow_style:
        return int(node.end_mark.line - (node.end_mark.column == 0))
    last = node.value[-1]
    return _last_line(last[1] if isinstance(last, tuple) else last)

"""Laying one profile over another."""

from typing import Any

import msgspec

from bootstrap.profiles import scheduler_kinds
from bootstrap.profiles.schema import Profile

# A child's items are added to its parent's. Any other list is replaced.
ADDITIVE = ("resources", "policy", "guidance", "roles")


def merged(parent: dict[str, Any], child: dict[str, Any]) -> dict[str, Any]:
    result = dict(parent)
    for key, value in child.items():
        if isinstance(value, dict) and isinstance(parent.get(key), dict):
            result[key] = merged(parent[key], value)
        else:
            result[key] = parent.get(key, []) + value if key in ADDITIVE and isinstance(value, list) else value
    return result


def complete(data: dict[str, Any]) -> dict[str, Any]:
    """Add what other keys imply for the questions: a lookup needs one, and each batch scheduler is a choice."""
    questions = dict(data.get("questions", {}))
    for key in data.get("lookups", {}):
        questions.setdefault(key, {"prompt": f"Your {key}", "asked": "review"})
    choices = questions["scheduler"].get("choices", [*scheduler_kinds.names(lambda kind: kind.is_batch), "none"])
    if "none" in choices:
        named = [*(choice for choice in choices if choice != "none"), *data.get("schedulers", {}), "none"]
        questions["scheduler"] = questions["scheduler"] | {"choices": list(dict.fromkeys(named))}
    return data | {"questions": questions}


def on_cluster(profile: Profile, cluster: str) -> Profile:
    if cluster not in profile.clusters:
        return profile
    overlay = msgspec.to_builtins(profile.clusters[cluster])
    overlay["questions"] = {key: {"default": value} for key, value in overlay.pop("defaults", {}).items()}
    return msgspec.convert(merged(msgspec.to_builtins(profile), overlay), Profile)

"""Results as a textfile for Prometheus's node exporter."""

import datetime
import time
from collections import Counter, defaultdict
from typing import get_args

from bootstrap.formats.diffs import printable
from bootstrap.resources.base import Status
from bootstrap.results import Report

_HELP = {
    "results": "Resources by status.",
    "finding": "1 for each finding that is not accepted, and is not merely held back.",
    "quota_used_ratio": "The share of a quota that is used.",
    "step_seconds": "How long a step of `profile test` took.",
    "last_look_timestamp_seconds": "When the host that has gone unseen the longest was last looked at.",
    "check_timestamp_seconds": "When this file was written.",
}


def render(reports: list[Report]) -> str:
    samples: dict[str, dict[str, float]] = defaultdict(dict)

    def add(metric: str, value: float, **labels: str) -> None:
        pairs = ",".join(f'{name}="{_escaped(text)}"' for name, text in labels.items())
        samples[metric][f"{{{pairs}}}" if pairs else ""] = value

    for report in reports:
        counts = Counter((result.host or "laptop", result.status) for result in report.results)
        for host in dict.fromkeys(host for host, _ in counts):
            for status in get_args(Status):
                add("results", counts[host, status], setup=report.setup, host=host, status=status)
        for result in report.results:
            labels = {"setup": report.setup, "host": result.host or "laptop", "id": result.id}
            for point in result.itemised():
                if not point.accepted:
                    add("finding", 1, **labels, status=point.status, **({"finding": point.id} if result.points else {}))
            if result.seconds is not None:
                add("step_seconds", result.seconds, **labels)
            for gauge in result.usage:
                add("quota_used_ratio", round(gauge.share, 4), **labels, area=gauge.area, unit=gauge.unit)
        if report.last_look:
            last_look = datetime.datetime.fromisoformat(report.last_look)
            add("last_look_timestamp_seconds", int(last_look.timestamp()), setup=report.setup)
    add("check_timestamp_seconds", int(time.time()))
    lines = []
    for metric, values in samples.items():
        lines += [f"# HELP labstrap_{metric} {_HELP[metric]}", f"# TYPE labstrap_{metric} gauge"]
        lines += [f"labstrap_{metric}{labels} {value}" for labels, value in values.items()]
    return "\n".join(lines)


def _escaped(text: str) -> str:
    return printable(text).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")

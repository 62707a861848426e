"""The warnings that a profile accepts, each with its reason."""

from collections.abc import Mapping

from msgspec import structs

from bootstrap.resources.base import Point
from bootstrap.results import Result


def marked(result: Result, accept: Mapping[str, str]) -> Result:
    """Give the result with the profile's reasons on it.

    Only a warning can be accepted, and only as long as it has not got worse. A resource that lists points is accepted
    point by point, so that the next one is news.
    """

    def reason(point: Point) -> str | None:
        if point.status != "warning" or point.level:
            return None
        return accept.get(f"{point.id} on {result.host}") or accept.get(point.id)

    if not accept or result.status in ("ok", "skipped"):
        return result
    reasons = [reason(point) for point in result.itemised()]
    points = [structs.replace(point, accepted=reason(point)) for point in result.points]
    whole = "; ".join(dict.fromkeys(filter(None, reasons))) if all(reasons) and result.status == "warning" else ""
    marked_result = structs.replace(result, points=points, accepted=whole or None)
    if points and not whole and result.id in accept:
        advice = f"`accept` cannot name all of {result.id}. Name each finding, as `labstrap check -v` shows it."
        marked_result.next = f"{result.next}\n{advice}".strip()
    return marked_result

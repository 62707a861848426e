"""The one way to ask a web server for something from the laptop."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from bootstrap import __version__


class NoAnswer(Exception):
    """The server could not be reached. `kind` says why without naming the address, which may be a secret."""

    def __init__(self, error: Exception) -> None:
        cause = getattr(error, "reason", error)
        super().__init__(str(cause))
        self.kind: str = getattr(cause, "strerror", None) or type(cause).__name__


class Response(NamedTuple):
    status: int
    reason: str
    body: bytes

    @property
    def is_ok(self) -> bool:
        return self.status // 100 == 2


def fetch(
    url: str,
    seconds: float,
    most_bytes: int = 2**20,
    method: str = "GET",
    data: bytes | None = None,
    headers: Mapping[str, str] | None = None,
    schemes: Collection[str] = ("https", "http"),
    follows_redirects: bool = True,
) -> Response:
    """Make one request. A redirect cannot leave these schemes, and does not carry the headers."""
    import http.client
    import urllib.error
    import urllib.request

    opener = urllib.request.OpenerDirector()
    handlers = ["Proxy", "HTTPDefaultError", "Unknown", *map(str.upper, schemes)]
    for name in [*handlers, *(["HTTPRedirect"] if follows_redirects else [])]:
        opener.add_handler(getattr(urllib.request, f"{name}Handler")())
    opener.add_handler(urllib.request.HTTPErrorProcessor())
    try:
        # Discord refuses Python's own client name.
        request = urllib.request.Request(url, data, {"User-Agent": f"labstrap/{__version__}"}, method=method)
        for name, value in (headers or {}).items():
            request.add_unredirected_header(name, value)
        try:
            response = opener.open(request, timeout=seconds)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return Response(response.status, response.reason, response.read(most_bytes))
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise NoAnswer(error) from None

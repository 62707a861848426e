"""Steps that Ctrl-C must not cut in two."""

import contextlib
import signal
from collections.abc import Iterator


@contextlib.contextmanager
def ignored() -> Iterator[None]:
    earlier = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier)


@contextlib.contextmanager
def deferred() -> Iterator[None]:
    """It takes effect when the block has ended."""
    heard = []
    earlier = signal.signal(signal.SIGINT, lambda *_: heard.append(True))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier)
    if heard:
        signal.raise_signal(signal.SIGINT)


@contextlib.contextmanager
def terminating_alike() -> Iterator[None]:
    """Treat the end of a terminal or of a CI job as Ctrl-C, so that what follows the block can tidy up."""
    numbers = (signal.SIGTERM, signal.SIGHUP)
    earlier = [signal.signal(number, lambda *_: signal.raise_signal(signal.SIGINT)) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, earlier, strict=True):
            signal.signal(number, handler)

"""The one way to wait for something on the laptop."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def wait_until(look: Callable[[], T], seconds: float, pause: float | Callable[[float], None] = 0.1) -> T:
    """Look until the result is true or the time is up, and return the last result.

    `pause` is the seconds between two looks, or a function that is given the seconds so far and pauses.
    """
    began = time.monotonic()
    while not (result := look()) and (waited := time.monotonic() - began) <= seconds:
        if callable(pause):
            pause(waited)
        else:
            time.sleep(pause)
    return result

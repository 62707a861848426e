"""Work that goes on beside a test."""

import contextlib
import threading


@contextlib.contextmanager
def repeating(action, seconds):
    """Calls the action after each pause, in a thread, until the block ends."""
    stop = threading.Event()

    def repeat():
        while not stop.wait(seconds):
            action()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()

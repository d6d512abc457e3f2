"""Polling with a deadline."""

import time
from collections.abc import Iterator


def attempts(seconds: float) -> Iterator[None]:
    """Turns for a loop that breaks on success; raises TimeoutError when they run out."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        yield
        time.sleep(0.1)
    raise TimeoutError(f"gave up after {seconds:g} s")

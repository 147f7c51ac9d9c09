"""The garbage collector's pace, for a process that does one job and ends."""

import atexit
import gc


def collect_rarely() -> None:
    # A fleet is many small objects with no cycles, which the default would rescan again and again.
    gc.set_threshold(200_000, 20, 20)
    # Or Python would look through every loaded module for garbage as it exits.
    atexit.register(gc.freeze)

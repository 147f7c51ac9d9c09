"""How a command or a job's process is set up, before it loads any library."""

import atexit
import gc
import os


def prepare_process() -> None:
    # A fleet is many small objects with no cycles, which the default would rescan again and again.
    gc.set_threshold(1_000_000, 3, 5)
    # Or Python would look through every loaded module for garbage as it exits.
    atexit.register(gc.freeze)
    # Our matrices are small, so NumPy's threads would only spin on a core that has other work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator takes memory in huge pages, which a virtual machine is slow to supply.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")

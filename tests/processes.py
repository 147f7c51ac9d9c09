"""Running the command in a process of its own, and waiting for other processes and threads."""

import sys
import time

# Only a test that is about to fail waits this long, so it allows for a very busy machine.
PATIENCE_SECONDS = 180


def command(home, *words):
    return [sys.executable, "-m", "healthcheck", "--home", str(home.path), *map(str, words)]


def until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)

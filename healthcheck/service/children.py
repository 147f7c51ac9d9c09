"""Heavy work in a child process, where it can neither stall a page nor take the service down."""

import subprocess
import sys
import threading
from collections.abc import Callable, Sequence

from collectors.errors import HealthcheckError
from healthcheck.home import Home


class ChildError(HealthcheckError):
    """The work was not finished."""


def run_child(
    home: Home,
    arguments: Sequence[str],
    timeout: float,
    on_line: Callable[[str], None] = lambda line: None,
) -> str:
    """The child's last line of output: its result or, in a ChildError, why it failed."""
    command = [sys.executable, "-P", "-m", "healthcheck.service.worker", str(home.path), *arguments]
    last, late = "", threading.Event()
    # The child ends when its standard input closes, and so never outlives us.
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8", errors="replace"
    ) as child:

        def stop() -> None:
            late.set()
            child.kill()

        timer = threading.Timer(timeout, stop)
        timer.daemon = True
        timer.start()
        try:
            for line in child.stdout or ():
                on_line(last := line.strip())
            status = child.wait()
        finally:
            timer.cancel()
    if status == 0:
        return last
    if late.is_set():
        raise ChildError(f"it was stopped after {timeout:g} seconds; see schedule.job_timeout")
    if status < 0:
        raise ChildError(
            f"it was killed by signal {-status}" + ", perhaps for want of memory" * (status == -9)
        )
    raise ChildError(last or f"it ended with status {status}; see the service's log")

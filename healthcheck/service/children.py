"""Heavy work in a child process, where it can neither stall a page nor take the service down."""

import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

import orjson

from collectors.errors import HealthcheckError
from healthcheck.home import Home

# A child ends each piece of work with a line that begins with one of these.
DONE, FAILED = "done: ", "failed: "


class ChildError(HealthcheckError):
    """The work was not finished."""


class TerminatedError(ChildError):
    """It was told to stop, as every process is when the service stops."""


class Child:
    """Starts with its first piece of work. Later ones find its libraries loaded."""

    def __init__(self, home: Home, timeout: float) -> None:
        self._home, self._timeout = home, timeout
        self._process: subprocess.Popen[str] | None = None

    def run(self, name: str, argument: str, on_line: Callable[[str], None] = lambda _: None) -> str:
        """The work's result. After a failure, the next piece gets a new process."""
        process = self._process = self._process or self._start()
        late = threading.Event()

        def stop() -> None:
            late.set()
            process.kill()

        timer = threading.Timer(self._timeout, stop)
        timer.daemon = True
        timer.start()
        try:
            answer = _ask(process, orjson.dumps([name, argument]).decode(), on_line)
        finally:
            timer.cancel()
        if late.is_set() or not answer.startswith(DONE):
            self.close()
        if answer.startswith(DONE):
            return answer.removeprefix(DONE)
        if late.is_set():
            raise ChildError(
                f"it was stopped after {self._timeout:g} seconds; see schedule.job_timeout"
            )
        if process.returncode == -signal.SIGTERM:
            raise TerminatedError(_how_it_ended(process.returncode))
        raise ChildError(answer.removeprefix(FAILED) or _how_it_ended(process.returncode))

    def close(self) -> None:
        if process := self._process:
            self._process = None
            # The child ends when its standard input closes, and so never outlives us.
            with suppress(BrokenPipeError), process:
                pass

    def _start(self) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "healthcheck.service.worker", str(self._home.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )


def _ask(process: subprocess.Popen[str], request: str, on_line: Callable[[str], None]) -> str:
    """The line that ends the work, or a blank if the process died first."""
    assert process.stdin
    assert process.stdout
    with suppress(BrokenPipeError):
        print(request, file=process.stdin, flush=True)
    for line in process.stdout:
        if line.startswith((DONE, FAILED)):
            return line.removesuffix("\n")
        on_line(line.strip())
    process.wait()
    return ""


def _how_it_ended(status: int) -> str:
    if status >= 0:
        return f"it ended with status {status}; see the service's log"
    return f"it was killed by signal {-status}" + ", perhaps for want of memory" * (status == -9)

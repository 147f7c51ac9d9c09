"""Runs an agent, here or over SSH, and hands over its reply as it arrives."""

import contextlib
import os
import selectors
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Generator, Sequence
from dataclasses import dataclass

from collectors.agent import HEARTBEAT_SECONDS
from collectors.capture import Capture, read_capture
from collectors.errors import ReplyError

SILENCE_SECONDS = 12 * HEARTBEAT_SECONDS
_SSH_FAILED = 255
_COMPLAINT_BYTES = 4096
_SSH_OUTCOMES = {
    "IDENTIFICATION HAS CHANGED": (
        "host key changed",
        "its SSH key is not the one in known_hosts; find out why before you replace the entry",
    ),
    "Host key verification failed": (
        "host key unknown",
        "its SSH key is not in known_hosts; check its fingerprint and add it",
    ),
    "Permission denied": ("login refused", ""),
}


@dataclass(frozen=True, slots=True)
class Route:
    """A command whose output is a capture, and what to give it on standard input."""

    command: Sequence[str]
    stdin: bytes
    timeout: float


def fetch(route: Route, stop: threading.Event) -> Capture:
    with contextlib.closing(reply(route, stop)) as chunks:
        return read_capture(chunks)


def reply(route: Route, stop: threading.Event) -> Generator[bytes, None, None]:
    """The command's output. A ReplyError ends it unless the command succeeds in time."""
    with tempfile.TemporaryFile() as stdin:
        stdin.write(route.stdin)
        stdin.seek(0)
        try:
            child = subprocess.Popen(
                route.command,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise ReplyError(
                "failed", f"cannot run {route.command[0]}: {error.strerror}"
            ) from error
    with child:
        try:
            yield from _output(child, route.timeout, stop)
        finally:
            _stop(child)


def _output(
    child: "subprocess.Popen[bytes]", timeout: float, stop: threading.Event
) -> Generator[bytes, None, None]:
    assert child.stdout is not None and child.stderr is not None
    heard = start = time.monotonic()
    complaint, answered = b"", False
    with selectors.DefaultSelector() as pipes:
        pipes.register(child.stdout, selectors.EVENT_READ)
        pipes.register(child.stderr, selectors.EVENT_READ)
        while pipes.get_map():
            ready = pipes.select(0.2)
            now = time.monotonic()
            if stop.is_set():
                raise ReplyError("cut off", "the poll was stopped")
            if now - start > timeout:
                raise ReplyError("timed out", f"the reply was not complete after {timeout:g} s")
            if now - heard > SILENCE_SECONDS:
                raise ReplyError("timed out", f"it said nothing for {SILENCE_SECONDS} s")
            # A shared SSH connection keeps standard error open after the command has ended.
            if not ready and child.poll() is not None and not pipes.select(0):
                break
            for key, _ in ready:
                chunk = os.read(key.fd, 1 << 16)
                if not chunk:
                    pipes.unregister(key.fileobj)
                elif key.fileobj is child.stderr:
                    complaint = (complaint + chunk)[-_COMPLAINT_BYTES:]
                else:
                    yield chunk
                    heard, answered = time.monotonic(), True
    with contextlib.suppress(subprocess.TimeoutExpired):
        child.wait(2)
    if child.returncode != 0:
        raise _failure(child.returncode, complaint.decode("utf-8", "replace"), answered)


def _failure(status: int | None, complaint: str, answered: bool) -> ReplyError:
    last = " ".join(complaint.strip().splitlines()[-2:])[-300:] or f"exit status {status}"
    if answered:
        return ReplyError("cut off", last)
    if status != _SSH_FAILED:
        return ReplyError("failed", last)
    for sign, (outcome, advice) in _SSH_OUTCOMES.items():
        if sign in complaint:
            return ReplyError(outcome, advice or last)
    return ReplyError("unreachable", last)


def _stop(child: "subprocess.Popen[bytes]") -> None:
    # Asked first, so that a local agent can end its own probes.
    for number in (signal.SIGTERM, signal.SIGKILL):
        if child.poll() is None:
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                os.killpg(child.pid, number)
                child.wait(2)

"""Locks that the kernel frees when their process dies."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from collectors.errors import HealthcheckError
from healthcheck.home import Home

_HOLDERS = {
    "serve": "`healthcheck serve` or a restore is already running",
    "jobs": "scheduled jobs or a restore are already running",
    "backup": "a backup or a restore is already running",
}


class BusyError(HealthcheckError):
    """Another process is at it."""


@contextmanager
def holding(home: Home, name: str, wait: float = 0) -> Iterator[None]:
    home.path.mkdir(parents=True, exist_ok=True, mode=0o750)
    try:
        held = FileLock(home.path / f".{name}.lock").acquire(timeout=wait)
    except Timeout:
        raise BusyError(f"{_HOLDERS[name]} in {home.path}") from None
    with held:
        yield

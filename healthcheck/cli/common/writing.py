"""For the verbs that write to the database."""

import getpass
import os
from collections.abc import Iterator
from contextlib import contextmanager

from healthcheck.home import Home
from healthcheck.store.database import Store


@contextmanager
def changing(home: Home) -> Iterator[Store]:
    """The database, for a command that can change which disks have failed."""
    from healthcheck.state.publish import publish_failures

    with home.write() as store:
        yield store
        publish_failures(store, home)


def actor() -> str:
    """The person at the shell, even through sudo."""
    return os.environ.get("SUDO_USER") or getpass.getuser()

"""The one folder that holds all state."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from healthcheck.store.database import LOCK_WAIT_SECONDS, Store, connect

if TYPE_CHECKING:
    from healthcheck.config.settings import Settings


@dataclass(frozen=True)
class Home:
    path: Path

    @property
    def config_file(self) -> Path:
        return self.path / "healthcheck.toml"

    @property
    def database(self) -> Path:
        return self.path / "healthcheck.db"

    @property
    def reports(self) -> Path:
        return self.path / "reports"

    @cached_property
    def settings(self) -> "Settings":
        from healthcheck.config.settings import load

        return load(self.config_file)

    def read(self) -> AbstractContextManager[Store]:
        """A connection that cannot write, and creates nothing."""
        return connect(self.database)

    def write(self, wait: float = LOCK_WAIT_SECONDS) -> AbstractContextManager[Store]:
        return connect(self.database, write=True, wait=wait)

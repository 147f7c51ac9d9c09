"""The one folder that holds all state."""

import shlex
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from collectors.errors import HealthcheckError
from healthcheck.store.database import LOCK_WAIT_SECONDS, LostDatabaseError, Store, connect

if TYPE_CHECKING:
    from healthcheck.config.settings import Settings


@dataclass(frozen=True)
class Home:
    """The service sets `established`, so that a lost mount is not taken for a new home."""

    path: Path
    established: bool = False

    @property
    def config_file(self) -> Path:
        return self.path / "healthcheck.toml"

    @property
    def database(self) -> Path:
        return self.path / "healthcheck.db"

    @property
    def reports(self) -> Path:
        return self.path / "reports"

    @property
    def backups(self) -> Path:
        return self.path / self.settings.schedule.backup_folder

    @cached_property
    def settings(self) -> "Settings":
        from healthcheck.config.settings import load

        return load(self.config_file)

    def read(self) -> AbstractContextManager[Store]:
        """A connection that cannot write, and creates no database."""
        return self._open(write=False, wait=LOCK_WAIT_SECONDS)

    def write(self, wait: float = LOCK_WAIT_SECONDS) -> AbstractContextManager[Store]:
        return self._open(write=True, wait=wait)

    def require_database(self) -> None:
        """Raise if there was one and it is lost, or if it cannot be used."""
        with self.read():
            pass

    def start_afresh(self) -> None:
        """Give up a lost database on purpose. One that is still there is never touched."""
        with suppress(LostDatabaseError), connect(self.database, existing=True):
            raise HealthcheckError(f"{self.database} exists; move it away to start afresh")
        with connect(self.database, write=True):
            self._marker.touch()

    @property
    def _marker(self) -> Path:
        return self.path / ".has-database"

    @contextmanager
    def _open(self, *, write: bool, wait: float) -> Iterator[Store]:
        marked = self._marker.exists()
        existing = marked or self.established or self._shows_a_database()
        with ExitStack() as stack:
            try:
                opening = connect(self.database, write=write, wait=wait, existing=existing)
                store = stack.enter_context(opening)
            except LostDatabaseError as error:
                raise LostDatabaseError(f"{error}, but {self._remedy()}") from None
            if not marked and self.database.exists():
                # A read-only home can still be read.
                with suppress(OSError):
                    self._marker.touch()
            yield store

    def _shows_a_database(self) -> bool:
        """Without the marker: whether there are things that only a database leaves behind."""
        linked = self.path.is_symlink() or self.database.is_symlink()
        if linked and not self.database.resolve().parent.exists():
            return True
        return any(self.reports.glob("*/SHA256SUMS")) or self._newest_backup() is not None

    def _newest_backup(self) -> Path | None:
        from healthcheck.store.manifest import backups_in

        folder = self.path / "backups"
        with suppress(HealthcheckError):
            folder = self.backups if self.config_file.exists() else folder
        # Several homes may share a folder.
        inside = folder.resolve().is_relative_to(self.path.resolve())
        found = [
            path
            for path, about in backups_in(folder).items()
            if about and (inside or about.home in (None, str(self.path)))
        ]
        return found[-1] if found else None

    def _remedy(self) -> str:
        command = shlex.join(["healthcheck", "--home", str(self.path)])
        backup = shlex.quote(str(self._newest_backup() or "BACKUP"))
        return (
            "this home has had a database, and nothing runs without it. If its disk is not "
            f"mounted, mount it. Otherwise stop the service and run `{command} restore {backup}`. "
            f"To begin again with no history, run `{command} init --afresh`."
        )

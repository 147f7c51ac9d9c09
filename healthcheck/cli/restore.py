from pathlib import Path

import click

from collectors.errors import HealthcheckError
from healthcheck.cli.common.output import say, warn
from healthcheck.home import Home


@click.command("restore")
@click.argument("path", type=click.Path(path_type=Path))
@click.pass_obj
def command(home: Home, path: Path) -> None:
    """Restore the database, configuration and reports from a backup.

    Stop the service first. The backup is checked before anything changes, and the files that it
    replaces are kept in the home. If PATH is a folder, its newest backup is used.
    """
    from healthcheck.service.restore import restore
    from healthcheck.store.manifest import backups_in

    if path.is_dir():
        found = backups_in(path)
        if not found:
            raise HealthcheckError(f"there is no backup in {path}")
        if len({about.database for about in found.values() if about} - {None}) > 1:
            warn(f"{path} holds backups of more than one database. The newest of all is used.")
        path = list(found)[-1]
    restored = restore(home, path)
    say(f"Restored {path}, made at {restored.made}, to {home.path}.")
    if restored.kept:
        say(f"What it replaced is kept in {restored.kept}.")
    warn("Users and tokens are as they were then: remove again any that you have removed since.")

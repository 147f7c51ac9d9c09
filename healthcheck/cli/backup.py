from pathlib import Path

import click

from healthcheck.cli.common import say
from healthcheck.home import Home


@click.command("backup")
@click.argument("path", type=click.Path(path_type=Path))
@click.pass_obj
def command(home: Home, path: Path) -> None:
    """Write the database, configuration and issued reports to one ZIP.

    It is safe while the service runs, and the copy passes an integrity check before it gets its
    name. If PATH is a folder, the file gets a dated name in it.
    """
    from healthcheck.service.backup import write_backup

    say(str(write_backup(home, path)))

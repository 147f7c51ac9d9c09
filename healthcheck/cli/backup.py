from pathlib import Path

import click

from healthcheck.cli.common.output import say
from healthcheck.home import Home


@click.command("backup")
@click.argument("path", type=click.Path(path_type=Path))
@click.pass_obj
def command(home: Home, path: Path) -> None:
    """Write the database, configuration and issued reports to one ZIP.

    You can run this while the service is running. The file gets its final name only after it
    passes an integrity check. If PATH is a folder, the file is written there with a dated name.
    """
    from healthcheck.service.backup import write_backup

    say(str(write_backup(home, path)))

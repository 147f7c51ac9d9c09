from pathlib import Path

import click

from healthcheck.cli.common.output import progress, say
from healthcheck.home import Home
from healthcheck.words import count


@click.command("export")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.pass_obj
def command(home: Home, folder: Path) -> None:
    """Write the history as partitioned Parquet.

    The readings go in FOLDER/readings/month=YYYY-MM/. Events, inventory, firmware and followups
    get one file each. DuckDB and Spark can query the result, and `healthcheck import FOLDER` reads
    it back.
    """
    from healthcheck.ingest.exporting import write_export

    with home.read() as store, progress("Exporting") as advance:
        written = write_export(store, folder, advance)
    say(f"Exported {count(written, 'reading')} to {folder}.")

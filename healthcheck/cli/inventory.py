from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

from healthcheck import clock
from healthcheck.cli.common.options import Day, column_option, date_order_option
from healthcheck.cli.common.output import finish, naming, say, warn
from healthcheck.cli.common.writing import changing
from healthcheck.home import Home
from healthcheck.words import count

if TYPE_CHECKING:
    from collectors.cells import DateOrder


@click.command("inventory")
@click.argument("path", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--on", type=Day(), help="The day from which the inventory applies. Default: today.")
@column_option
@date_order_option
@click.pass_obj
def command(
    home: Home, path: Path, on: date | None, renames: dict[str, str], date_order: "DateOrder | None"
) -> None:
    """Read locations, RAID groups, purchases and warranties from CSV or XLSX.

    The file needs a serial column. It can also have array, site, rack, enclosure, slot, raid_group,
    raid_level, warranty_end, purchase_date, order, supplier and unit_cost. If it lacks a column,
    the values from earlier inventories are kept.
    """
    from collectors.identity import serial_key
    from collectors.inventory import read_inventory
    from collectors.sources import file_source
    from healthcheck.store import disks, inventory

    problems: list[str] = []
    with naming(path) as note:
        items = read_inventory(
            file_source(path, renames=renames), date_order, problems.append, note
        )
    day = clock.to_day(on or clock.today())
    with changing(home) as store:
        inventory.add(
            store,
            (
                inventory.Listing(
                    serial_key(item.serial),
                    day,
                    warranty_end=clock.to_day(item.warranty_end) if item.warranty_end else None,
                    purchase_date=clock.to_day(item.purchase_date) if item.purchase_date else None,
                    unit_cost=item.unit_cost,
                    **item.fields,
                )
                for item in items
            ),
        )
        unread = [item.serial for item in items if not disks.find(store, item.serial)]
    say(f"Listed {count(len(items), 'disk')} as of {clock.to_date(day)}.")
    if unread:
        warn(f"Not read yet: {count(len(unread), 'serial')}, such as {unread[0]}.")
    finish([f"{path}: {problem}" for problem in problems], anything_kept=bool(items))

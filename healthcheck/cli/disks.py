import click

from collectors.counters import HEADLINE
from healthcheck import clock
from healthcheck.cli.common.output import say, say_json, table
from healthcheck.home import Home

_COLUMNS = (
    *("serial", "model", "protocol", "array", "enclosure", "slot", "state", "last_seen"),
    *("temperature_c", *HEADLINE, "wear_percent"),
)


@click.command("disks")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list with every field.")
@click.option("--array", help="Only this array's disks.")
@click.option(
    "--state",
    type=click.Choice(["working", "failed", "missing", "stale", "replaced", "retired", "left"]),
    help="Only disks in this state.",
)
@click.pass_obj
def command(home: Home, as_json: bool, array: str | None, state: str | None) -> None:
    """List the latest state of every known disk."""
    from healthcheck.report.records import disk_record
    from healthcheck.state.fleet import observe

    with home.read() as store:
        fleet = observe(store, home.settings, clock.now())
    records = [
        disk_record(disk, fleet.locate(disk))
        for disk in fleet.disks.values()
        if array in (None, disk.array) and state in (None, disk.state)
    ]
    if as_json:
        say_json(records)
    elif records:
        table(_COLUMNS, ([record[name] for name in _COLUMNS] for record in records))
    elif fleet.disks:
        say("No disk matches.")
    else:
        say("No disks yet: run `healthcheck collect` or `healthcheck import`.")

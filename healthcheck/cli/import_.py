import re
from datetime import UTC, date, tzinfo
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import click

from healthcheck import clock
from healthcheck.cli.common.options import Day, column_option, date_order_option
from healthcheck.cli.common.output import finish, progress, say, warn
from healthcheck.cli.common.writing import changing
from healthcheck.home import Home

_DEFAULT_DAYS = 90
_FILE = click.Path(dir_okay=False, path_type=Path)


def _zone(ctx: click.Context, param: click.Parameter, name: str | None) -> tzinfo | None:
    try:
        return ZoneInfo(name) if name else None
    except (KeyError, ValueError, OSError):
        raise click.BadParameter(f"{name!r} is not a zone's name, such as Asia/Tokyo") from None


@click.command("import")
@click.argument("paths", nargs=-1, required=True)
@click.option("--array", help="The array that these disks belong to.")
@column_option
@date_order_option
@click.option(
    "--time-zone",
    "zone",
    callback=_zone,
    help="The zone of times that name none, such as Asia/Tokyo. Default: the furthest east of "
    "UTC, this machine's zone and `schedule.timezone`.",
)
@click.option(
    "--from", "first", type=Day(), help="Prometheus: the first day. Default: 90 before --to."
)
@click.option("--to", "last", type=Day(), help="Prometheus: the last day. Default: today.")
@click.option("--selector", help="Prometheus: label matchers, such as 'job=\"smart\"'.")
@click.option("--user", help="Prometheus: the user to log in as.")
@click.option("--password-file", type=_FILE, help="Prometheus: its password, or a bearer token.")
@click.option("--ca-file", type=_FILE, help="Prometheus: the certificates to trust.")
@click.pass_obj
def command(
    home: Home,
    /,
    paths: tuple[str, ...],
    array: str | None,
    renames: dict[str, str],
    date_order: Any,
    zone: tzinfo | None,
    first: date | None,
    last: date | None,
    **access: Any,
) -> None:
    """Read history, saved smartctl reports or captures.

    PATHS are Backblaze-format CSV or Parquet, saved smartctl JSON or text, agent captures, smartd's
    attribute logs, Ceph's health metrics, an exporter's saved scrape, a closed array's CSV or an
    export; plain, in gzip or ZIP, or folders of them. Or give the address of one Prometheus server.
    Importing the same thing twice changes nothing.
    """
    from healthcheck.ingest.files import import_paths
    from healthcheck.ingest.tally import Options

    url = _server(paths)
    if not url and any((first, last, *access.values())):
        raise click.UsageError("--from, --to, --selector and a login go with a Prometheus address")
    with changing(home) as store, progress("Importing") as advance:
        if url:
            from healthcheck.ingest.prometheus import RangeQuery, import_range

            last_day = clock.to_day(last or clock.today())
            first_day = clock.to_day(first) if first else last_day - _DEFAULT_DAYS
            request = RangeQuery(url, first_day, last_day, array, **access)
            tally = import_range(store, home.settings, request, advance)
        else:
            options = Options(array, date_order, renames, lambda: [zone] if zone else _zones(home))
            tally = import_paths(store, list(map(Path, paths)), options, advance)
    summary = f"Imported {tally.readings:,} readings of {len(tally.disk_ids):,} disks"
    if tally.days:
        summary += f", {clock.to_date(min(tally.days))} to {clock.to_date(max(tally.days))}"
    if tally.failures:
        summary += f", with {tally.failures:,} failures"
    if tally.readings or not tally.problems:
        say(summary + ".")
    for note in tally.notes:
        warn(note)
    finish(tally.problems, anything_kept=tally.readings > 0)


def _zones(home: Home) -> list[tzinfo]:
    from dateutil.tz import tzlocal

    zones: list[tzinfo] = [UTC, tzlocal()]
    if home.config_file.exists():
        zones.append(ZoneInfo(home.settings.schedule.timezone))
    return zones


def _server(paths: tuple[str, ...]) -> str | None:
    if not any(re.match("https?://", path) for path in paths):
        return None
    from healthcheck.config.arrays import URL, address

    if len(paths) > 1 or not URL.fullmatch(paths[0]):
        raise click.UsageError(
            "give one address alone, such as https://prometheus:9090, with no password in it"
        )
    return address(paths[0])

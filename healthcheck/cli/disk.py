from pathlib import Path

import click

from healthcheck import clock
from healthcheck.cli.common import labelled, say, table
from healthcheck.home import Home

_COUNTERS = (
    *("reallocated", "pending", "uncorrectable", "command_timeouts", "crc_errors"),
    *("self_test_failures", "wear_percent", "temperature_c", "power_on_hours"),
)
_ALWAYS_MOVING = 2


@click.command("disk")
@click.argument("serial")
@click.option("--all", "every_day", is_flag=True, help="List every day, not only those with news.")
@click.option(
    "--bundle",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a ZIP for a warranty claim: summary, readings and raw smartctl output.",
)
@click.pass_obj
def command(home: Home, serial: str, every_day: bool, bundle: Path | None) -> None:
    """Show one disk's state and history."""
    from healthcheck.plan.ledger import resolve
    from healthcheck.report.biography import biography, describe
    from healthcheck.report.evidence import write_bundle
    from healthcheck.store import checks
    from healthcheck.store.fleet import history

    with home.read() as store, store.snapshot():
        life = biography(store, home.settings, resolve(store, serial))
        if bundle:
            write_bundle(store, life.disk, labelled(describe(life)), bundle)
            return say(str(bundle))
        last = life.disk.last
        days = history(store, last.id, _COUNTERS, last.first_day, last.day)
        asked = checks.of_disk(store, last.id)
    say(labelled(describe(life)))
    if len(life.moves) > 1:
        say()
        table(("since", "place"), life.moves)
    if life.entries:
        say()
        table(
            ("entry", "date", "event", "by", "recorded", "note"),
            (
                (
                    entry.id,
                    clock.to_date(entry.day),
                    entry.kind
                    + (f" until {clock.to_date(entry.until_day)}" if entry.until_day else ""),
                    entry.actor or entry.source,
                    entry.recorded_at and clock.stamp(entry.recorded_at),
                    f"struck out by {entry.voided_by}" if entry.voided_at else entry.reason,
                )
                for entry in life.entries
            ),
        )
    if asked:
        say()
        table(("checked", "answer", "by"), ((clock.stamp(at), *rest) for at, *rest in asked))
    shown = [
        row
        for before, row in zip([(), *days], days, strict=False)
        if every_day or row is days[-1] or row[1:-_ALWAYS_MOVING] != before[1:-_ALWAYS_MOVING]
    ]
    kept = [n for n in range(1, len(_COUNTERS) + 1) if any(row[n] is not None for row in days)]
    say()
    return table(
        ("date", *(_COUNTERS[n - 1] for n in kept)),
        ((clock.to_date(row[0]), *(row[n] for n in kept)) for row in shown),
    )

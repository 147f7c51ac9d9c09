from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from collectors.counters import HEALTH, SHOWN, TEMPERATURE
from healthcheck import clock
from healthcheck.cli.common.output import labelled, say, table
from healthcheck.home import Home

if TYPE_CHECKING:
    from healthcheck.report.biography import Biography

# A day's value of each counter and each peak, and the `day` itself.
_Reading = Mapping[str, Any]
_ALWAYS_MOVING = tuple(name for name in SHOWN if name not in HEALTH)
_COUNTERS = (*HEALTH, *_ALWAYS_MOVING)
# Any disk warms by a few degrees in the course of a day.
_SPIKE_DEGREES = 5


@click.command("disk")
@click.argument("serial")
@click.option(
    "--all", "every_day", is_flag=True, help="List every day, even if no health counter changed."
)
@click.option(
    "--bundle",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Instead, write a ZIP for a warranty claim: summary, readings and smartctl output.",
)
@click.pass_obj
def command(home: Home, serial: str, every_day: bool, bundle: Path | None) -> None:
    """Show one disk's state, events and readings."""
    from healthcheck.plan.entries import resolve
    from healthcheck.report.biography import biography, describe
    from healthcheck.report.bundle import write_bundle
    from healthcheck.store.readings import PEAKS
    from healthcheck.store.trends import history

    columns = (*_COUNTERS, *PEAKS)
    with home.read() as store, store.snapshot():
        life = biography(store, home.settings, resolve(store, serial))
        if bundle:
            write_bundle(store, life, bundle)
            say(str(bundle))
            return
        last = life.disk.last
        rows = history(store, last.id, columns, last.first_day, last.day)
    say(labelled(describe(life)) + "\n")
    _print_events(life)
    say()
    readings = [dict(zip(("day", *columns), row, strict=True)) for row in rows]
    _print_readings(readings, PEAKS, every_day=every_day)


def _print_events(life: "Biography") -> None:
    table(
        ("entry", "when", "event", "by", "note"),
        (
            (
                line.entry,
                clock.stamp(line.at) if line.exact else clock.to_date(line.day),
                line.what,
                line.by or line.source,
                f"struck out by {line.struck_out_by}" if line.struck_out_by else line.note,
            )
            for line in life.history
        ),
    )


def _print_readings(
    readings: Sequence[_Reading], peak_columns: Mapping[str, str], *, every_day: bool
) -> None:
    counters = [name for name in _COUNTERS if _deserves_a_column(name, readings)]
    peaks = [_hidden_peaks(reading, peak_columns) for reading in readings]
    any_peaks, rows, before = any(peaks), [], None
    for reading, peak in zip(readings, peaks, strict=True):
        health = [reading[name] for name in HEALTH]
        if every_day or peak or health != before or reading is readings[-1]:
            row = [clock.to_date(reading["day"]), *(reading[name] for name in counters)]
            rows.append([*row, peak] if any_peaks else row)
        before = health
    header = ["date", *counters]
    table([*header, "peaks"] if any_peaks else header, rows)


def _deserves_a_column(name: str, readings: Sequence[_Reading]) -> bool:
    """A counter that is always zero gets one only if it is well known."""
    values = [reading[name] for reading in readings if reading[name] is not None]
    return bool(values) if name in SHOWN else any(values)


def _hidden_peaks(reading: _Reading, peak_columns: Mapping[str, str]) -> str | None:
    """The day's highest values, where its last ones are lower."""
    hidden = []
    for column, counter in peak_columns.items():
        margin = _SPIKE_DEGREES if counter == TEMPERATURE else 0
        if (reading[column] or 0) > (reading[counter] or 0) + margin:
            hidden.append(f"{counter} {reading[column]}")
    return ", ".join(hidden) or None

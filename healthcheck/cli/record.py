from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from collectors.errors import HealthcheckError
from healthcheck import clock
from healthcheck.cli.common.options import Day, column_option, date_order_option
from healthcheck.cli.common.output import finish, naming, say
from healthcheck.cli.common.writing import actor, changing
from healthcheck.home import Home
from healthcheck.store.followups import Topic
from healthcheck.words import count

if TYPE_CHECKING:
    from collectors.cells import DateOrder
    from collectors.records import EntryKind
    from healthcheck.store.database import Store

_TOPICS = get_args(Topic)


@click.command("record")
@click.argument(
    "kind",
    required=False,
    type=click.Choice(["failed", "replaced", "retired", "deferred", *_TOPICS]),
)
@click.argument("serials", nargs=-1)
@click.option("--on", type=Day(), help="When it happened. Default: today.")
@click.option("--reason", help="The reason. A deferral needs one.")
@click.option("--until", type=Day(future=True), help="A deferral's last day. Default: in 14 days.")
@click.option(
    "--result",
    help="For bench and vendor: faulty or sound. For claim: filed, accepted, rejected or waived. "
    "`none` withdraws the last result.",
)
@click.option("--array", help="With `retired`: retire every disk of this array.")
@click.option("--host", help="With --array: retire only this host, which no longer answers.")
@click.option("--group", help="With --array: retire only this RAID group, which no longer exists.")
@click.option(
    "--from",
    "tickets",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Read entries from a ticket export in CSV or XLSX. Its columns are serial, event and "
    "date, and optionally reason and until.",
)
@click.option(
    "--undo",
    type=click.IntRange(1, 2**62),
    help="Strike out the entry with this number, as `healthcheck disk` shows it.",
)
@click.option("--by", help="Who is recording. Default: your login name.")
@column_option
@date_order_option
@click.pass_obj
def command(
    home: Home,
    kind: Any,
    serials: tuple[str, ...],
    on: date | None,
    reason: str | None,
    until: date | None,
    result: str | None,
    array: str | None,
    host: str | None,
    group: str | None,
    tickets: Path | None,
    undo: int | None,
    by: str | None,
    renames: dict[str, str],
    date_order: "DateOrder | None",
) -> None:
    """Record that a disk failed, or was replaced, retired or deferred.

    `failed` keeps the disk on the work list, and the model learns from it. `replaced` and `retired`
    take the disk off the list, and do not count as failures. `deferred` postpones a swap until a
    date, or until the disk's errors grow.

    `bench` and `vendor` record your own test and the vendor's test of a pulled disk. `claim`
    records the state of its warranty claim. These three need --result, and appear in the fleet
    review.
    """
    from healthcheck.plan import entries

    if sum(map(bool, (serials, array, tickets, undo))) != 1 or ((serials or array) and not kind):
        raise click.UsageError("give a kind and serials, or --from PATH, or --undo NUMBER")
    if array and kind != "retired":
        raise click.UsageError("--array goes with `retired` only")
    if (host or group) and (not array or (host and group)):
        raise click.UsageError("give --array with either --host or --group")
    if kind == "deferred" and not (reason or tickets):
        raise click.UsageError("a deferral needs --reason")
    if (kind in _TOPICS) != bool(result) or (result and (until or not serials)):
        raise click.UsageError("bench, vendor and claim go with serials and --result, and no other")
    who = by or actor()
    if undo:
        with changing(home) as store:
            entry = entries.undo(store, undo, who)
        say(f"Struck out entry {undo}: {entry.kind} on {clock.to_date(entry.day)}.")
    elif tickets:
        _from_tickets(home, tickets, renames, kind, on, date_order, who)
    elif array and (name := host or group):
        with changing(home) as store:
            entries.retire_part(store, home.settings, array, "host" if host else "group", name, who)
        say(f"Retired {name} of {array}.")
    elif array:
        with changing(home) as store:
            retired = entries.retire_array(
                store, home.settings, array, actor=who, on=on, reason=reason
            )
        say(f"Retired {count(retired, 'disk')} of {array}.")
    elif result:
        _for_each(home, serials, partial(_follow_up, kind, result, who, on, reason))
    else:
        _for_each(home, serials, partial(_enter, home, kind, who, on, reason, until))


def _for_each(home: Home, serials: Sequence[str], act: Callable[["Store", int], str]) -> None:
    """A serial that cannot be recorded is named, and does not stop the others."""
    from healthcheck.plan.entries import resolve

    done, problems = [], []
    with changing(home) as store, store.write():
        for serial in serials:
            try:
                done.append(f"{serial}: {act(store, resolve(store, serial))}.")
            except HealthcheckError as error:
                problems.append(f"{serial}: {error}")
    for line in done:
        say(line)
    finish(problems, anything_kept=bool(done))


def _enter(
    home: Home,
    kind: "EntryKind",
    who: str,
    on: date | None,
    reason: str | None,
    until: date | None,
    store: "Store",
    disk_id: int,
) -> str:
    from healthcheck.plan import entries

    if kind == "deferred":
        entries.require_in_service(store, home.settings, disk_id, on)
    number, new = entries.record(store, disk_id, kind, actor=who, on=on, reason=reason, until=until)
    return f"{kind}, {_recorded(new)} as entry {number}"


def _follow_up(
    topic: Topic,
    result: str,
    who: str,
    on: date | None,
    reason: str | None,
    store: "Store",
    disk_id: int,
) -> str:
    from healthcheck.plan.followups import follow_up

    new = follow_up(store, disk_id, topic, result, actor=who, on=on, reason=reason)
    return f"{topic} {result}, {_recorded(new)}"


def _recorded(new: bool) -> str:
    return "recorded" if new else "already recorded"


def _from_tickets(
    home: Home,
    path: Path,
    renames: dict[str, str],
    kind: "EntryKind | None",
    on: date | None,
    order: "DateOrder | None",
    who: str,
) -> None:
    from collectors.sources import file_source
    from collectors.tickets import read_tickets
    from healthcheck.plan.ticket_entries import record_tickets

    problems: list[str] = []
    with naming(path) as note:
        source = file_source(path, renames=renames)
        tickets = list(read_tickets(source, kind, on, order, problems.append, note))
    with changing(home) as store:
        new, repeated = record_tickets(store, tickets, who, problems.append, note)
    say(f"Recorded {count(new, 'entry', 'entries')}; {repeated:,} already recorded.")
    finish([f"{path}: {problem}" for problem in problems], anything_kept=new + repeated > 0)

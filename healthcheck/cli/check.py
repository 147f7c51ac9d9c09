from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from healthcheck import clock
from healthcheck.cli.common.output import labelled, say, warn
from healthcheck.cli.common.writing import actor, changing
from healthcheck.home import Home

if TYPE_CHECKING:
    from healthcheck.plan.steps import Step


@click.command("check")
@click.argument("serial")
@click.option("--no-hold", is_flag=True, help="Give the answer without taking a hold.")
@click.option("--release", is_flag=True, help="End the hold on this disk, without polling.")
@click.option(
    "--done",
    is_flag=True,
    help="After the swap, say which disk was pulled, which was fitted, and whether the rebuild "
    "has begun. Exits 0 once the disk's groups are rebuilding or have recovered.",
)
@click.pass_obj
def command(home: Home, serial: str, no_hold: bool, release: bool, done: bool) -> None:
    """Poll a disk's array now, and say whether it is safe to pull.

    It prints the disk's location and the steps of the swap, but runs none of them. It exits 0 only
    if the disk is safe to pull. In that case it also takes a hold on the disk's RAID groups, so
    that their other disks get `wait` until the swap is made or the hold is released.
    """
    if release + no_hold + done > 1:
        raise click.UsageError("give only one of --release, --no-hold and --done")
    if release:
        _release(home, serial)
        return
    succeeded = _done(home, serial) if done else _check(home, serial, hold=not no_hold)
    if not succeeded:
        raise click.exceptions.Exit(1)


def _check(home: Home, serial: str, *, hold: bool) -> bool:
    from healthcheck.plan.entries import resolve
    from healthcheck.plan.spares import to_bring
    from healthcheck.plan.swap_news import headline
    from healthcheck.service.check import check

    with changing(home) as store:
        result = check(store, home.settings, resolve(store, serial), actor(), hold=hold)
    begun = result.swap if result.swap and result.swap.stage != "cleared" else None
    safety, location, last = result.safety, result.location, result.disk.last
    facts = {
        "Disk": f"{last.serial}, {last.model}, {result.disk.state}",
        "Safety": safety.answer,
        "Why": safety.why,
        "Observed": safety.observed_at and clock.stamp(safety.observed_at),
        "Where": str(location),
        "Source": location.provenance,
        "But": location.conflict,
        "Locate": result.locate,
        "Bring": result.disk.in_service and to_bring(result.disk),
        "Swap": begun and f"{headline(begun)}. Use --done to see what is left.",
        "Hold": result.held
        and "Its groups are held for you. Afterwards use --done, or --release if you leave it in.",
    }
    say(labelled((label, text) for label, text in facts.items() if text))
    _print_steps(result.steps)
    for trouble in result.troubles:
        warn(trouble)
    return safety.answer == "safe"


def _done(home: Home, serial: str) -> bool:
    from healthcheck.plan.entries import LedgerError, resolve
    from healthcheck.service.check import done
    from healthcheck.service.worksheet import worksheet

    with changing(home) as store:
        disk_id = resolve(store, serial)
        troubles = done(store, home.settings, disk_id, actor())
        sheet = worksheet(store, home.settings, disk_id, actor())
    for trouble in troubles:
        warn(trouble)
    if sheet.swap is None:
        raise LedgerError(
            f"no swap of {serial} is under way: one begins with a `safe` from `check`. "
            "If it was swapped without one, use `record replaced`"
        )
    facts = [("Disk", sheet.disk.last.serial), ("Swap", sheet.headline)]
    facts += [("Found", line) for line in sheet.news]
    if sheet.refusal:
        facts += [("Safety", sheet.refusal.answer), ("Why", sheet.refusal.why)]
    say(labelled(facts))
    _print_steps(sheet.steps)
    return sheet.swap.stage == "rebuilding" or not sheet.swap.under_way


def _print_steps(steps: Sequence["Step"]) -> None:
    if steps:
        say("\nSteps:")
    for number, step in enumerate(steps, 1):
        say("\n       ".join([f"{number:>2}. {step.text}", *step.commands]))


def _release(home: Home, serial: str) -> None:
    from healthcheck.plan.entries import resolve
    from healthcheck.service.check import release

    with home.write() as store:
        hold = release(store, home.settings, resolve(store, serial), actor())
    if hold:
        say(f"Released the hold that {hold.actor} took on {serial} at {clock.stamp(hold.at)}.")
    else:
        say(f"{serial} is not held.")

import click

from healthcheck import clock
from healthcheck.cli.common import actor, labelled, say, warn
from healthcheck.home import Home


@click.command("check")
@click.argument("serial")
@click.pass_obj
def command(home: Home, serial: str) -> None:
    """Poll a disk's array now, and say whether it is safe to pull.

    Prints the location and the command that lights the slot's LED, without running it. Exits 0
    only if the disk is safe to pull.
    """
    from healthcheck.plan.check import check
    from healthcheck.plan.ledger import resolve

    with home.write() as store:
        result = check(store, home.settings, resolve(store, serial), actor())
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
    }
    say(labelled((label, text) for label, text in facts.items() if text))
    for trouble in result.troubles:
        warn(trouble)
    if safety.answer != "safe":
        raise click.exceptions.Exit(1)

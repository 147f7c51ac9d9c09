"""`./run lab`: plays the scenarios in one or more guests, and says what they showed."""

import subprocess
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from lab import ceph
from lab.cache import CACHE
from lab.checkouts import RELEASE, RELEASE_COMMIT, release, working_tree
from lab.deployment import Deployment
from lab.errors import LabError
from lab.image import guest_image
from lab.premises import new_premises
from lab.recording import Recording
from lab.scenarios import Scenario, scenarios
from lab.supplies import supplies_drive
from lab.testbed import set_up
from lab.upgrade import Upgrade

_CEPH, _DEPLOYMENT, _UPGRADE = "ceph", "deployment", "upgrade"


@click.command()
@click.argument("patterns", nargs=-1)
@click.option("--seed", default=1, show_default=True, help="Chooses the data and the order.")
@click.option(
    "--swaps",
    default=12,
    type=click.IntRange(0, 20),
    show_default=True,
    help="Swaps in each layout of swap-in-turn.",
)
@click.option(
    "--guests", default=2, type=click.IntRange(1), show_default=True, help="Guests to run at once."
)
@click.option(
    "--out",
    default=CACHE / "recordings",
    type=click.Path(path_type=Path),
    show_default=True,
    help="Where each scenario's recording is written.",
)
@click.option("--list", "only_list", is_flag=True, help="Print the scenarios' names, and stop.")
def main(
    patterns: tuple[str, ...], seed: int, swaps: int, guests: int, out: Path, only_list: bool
) -> None:
    """Run the scenarios whose names match any of PATTERNS, or else all of them."""
    known = {scenario.name: scenario for scenario in scenarios(swaps)}
    every = (_CEPH, _DEPLOYMENT, _UPGRADE, *known)
    names = [name for name in every if any(fnmatch(name, wanted) for wanted in patterns or ["*"])]
    if not names:
        raise click.UsageError("no scenario matches; --list shows them all")
    if only_list:
        click.echo("\n".join(names))
        return
    chosen = [known[name] for name in names if name in known]
    out.mkdir(parents=True, exist_ok=True)
    try:
        if _CEPH in names:
            _cluster()
        if names == [_CEPH]:
            return
        image = guest_image()
        with ProcessPoolExecutor(guests) as pool:
            shares = filter(None, (chosen[first::guests] for first in range(guests)))
            playing = [pool.submit(_play, image, share, seed, out) for share in shares]
            # One after the other, because the first builds the drive that both need.
            for name, follow in ((_DEPLOYMENT, _deploy), (_UPGRADE, _upgrade)):
                if name in names:
                    pool.submit(follow, image).result()
            results = [result for share in playing for result in share.result()]
    except (LabError, subprocess.CalledProcessError) as error:
        raise click.ClickException(str(error)) from error
    if results:
        click.echo(_summary(results))
    if not all(scenario.passed(recording) for scenario, recording in results):
        raise click.ClickException(f"a scenario failed; its recording is in {out}")


def _play(
    image: Path, share: list[Scenario], seed: int, out: Path
) -> list[tuple[Scenario, Recording]]:
    results = []
    with set_up(image) as testbed:
        for scenario in share:
            recording = testbed.play(scenario, seed)
            recording.save(out)
            facts = [f"{len(recording.pulled)} pulled", recording.fault]
            facts.append(recording.data_lost and f"DATA LOST: {recording.data_lost}")
            verdict = "ok" if scenario.passed(recording) else "FAILED"
            click.echo(f"{verdict:6} {scenario.name}: {'; '.join(filter(None, facts))}")
            results.append((scenario, recording))
    return results


def _deploy(image: Path) -> None:
    today = working_tree()
    with new_premises(image, supplies_drive(today.guide())) as premises:
        _show(_DEPLOYMENT, Deployment(premises, today).steps())


def _upgrade(image: Path) -> None:
    today, older = working_tree(), release()
    if older is None:
        reason = f"this clone lacks commit {RELEASE_COMMIT}, which is version {RELEASE}"
        click.echo(f"{'skip':6} {_UPGRADE}: {reason}")
        return
    with new_premises(image, supplies_drive(today.guide())) as premises:
        _show(_UPGRADE, Upgrade(premises, older, today).steps())


def _cluster() -> None:
    with TemporaryDirectory() as folder:
        _show(_CEPH, ceph.steps(Path(folder)))


def _show(name: str, steps: Iterable[str]) -> None:
    for shown in steps:
        click.echo(f"{'ok':6} {name}: {shown}")


def _summary(results: list[tuple[Scenario, Recording]]) -> str:
    whole = [recording for scenario, recording in results if not scenario.without]
    weakened = [recording for scenario, recording in results if scenario.without]
    answers = [step.answer for recording in whole for step in recording.steps if step.serial]
    counts = {
        "Scenarios with every rule": len(whole),
        "  layouts in which disks were pulled": len({r.layout for r in whole if r.pulled}),
        "  checks": len(answers),
        "  checks that refused": len(answers) - answers.count("safe"),
        "  disks cleared and pulled": sum(len(r.pulled) for r in whole),
        "  wrong answers or labels": sum(bool(r.fault) for r in whole),
        "  losses of data": sum(bool(r.data_lost) for r in whole),
        "Scenarios with one rule disabled": len(weakened),
        "  that lost data": sum(bool(r.data_lost) for r in weakened),
    }
    return "\n".join(f"{label:38}{count:5}" for label, count in counts.items())


if __name__ == "__main__":
    main(prog_name="./run lab")

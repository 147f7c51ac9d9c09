"""A replay's results beside its peers', as tables for the command and the page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from healthcheck.clock import to_date
from healthcheck.config.plan import PlanSettings
from healthcheck.risk import metrics
from healthcheck.risk.metrics import WEEKLY_BUDGET, Figure, Policy, Ranking
from healthcheck.risk.peers import PEERS
from healthcheck.risk.replay import Replay
from healthcheck.risk.starter import load_starter
from healthcheck.words import count, series

OURS, PAPER = "healthcheck", "The paper"


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | None]]
    note: str


@dataclass(frozen=True)
class Backtest:
    lines: Sequence[str]
    failures: int
    policies: Mapping[str, Policy]
    rankings: Mapping[str, Ranking]
    tables: Sequence[Table]


def evaluate(replay: Replay, plan: PlanSettings) -> Backtest:
    rows = replay.rows[replay.rows.judged]
    flags = {OURS: rows.advised}
    if rows.paper.notna().any():
        flags[PAPER] = rows.paper > 0.5
    flags |= {peer: rows[peer] for peer in PEERS}
    policies = {name: metrics.policy(rows, flagged) for name, flagged in flags.items()}
    found = {OURS: metrics.ranking(rows, "risk"), PAPER: metrics.ranking(rows, "paper")}
    rankings = {name: ranking for name, ranking in found.items() if ranking}
    tables = [_policy_table(policies, plan)]
    if OURS in rankings:
        tables += [_ranking_table(rankings), _calibration_table(rankings[OURS])]
    return Backtest(_lines(replay, rows), metrics.failures(rows), policies, rankings, tables)


def write_scores(replay: Replay, path: Path) -> None:
    rows = replay.rows.dropna(subset="risk")
    dates = rows.day.map({day: str(to_date(day)) for day in rows.day.unique().tolist()})
    table = pd.DataFrame({"date": dates, "serial_number": rows.serial, "risk": rows.risk})
    table.to_csv(path, index=False, float_format="%.8f")


def _lines(replay: Replay, rows: pd.DataFrame) -> list[str]:
    if rows.empty:
        return ["No working disk was read on these Mondays."]
    first, last = (str(to_date(int(day))) for day in (rows.day.min(), rows.day.max()))
    methods = [f"{name} in {count(n, 'week')}" for name, n in replay.weeks_by_method.items()]
    lines = [
        f"{count(rows.day.nunique(), 'Monday')} from {first} to {last}: "
        f"{count(rows.disk.nunique(), 'disk')}, {count(metrics.failures(rows), 'failure')}.",
        f"Method: {series(methods)}. Brackets hold 95% intervals.",
    ]
    if replay.acted:
        lines.append("Each week's recommended disks were hidden from all later training.")
    if (unknown := 1 - rows.known.mean()) >= 0.1:
        lines.append(
            f"{unknown:.0%} of disk-weeks have no known outcome, because the disk left or the "
            "history ends within 30 days. Precision and predicted ÷ observed leave them out."
        )
    source = load_starter().source
    if rows.day.isin(load_starter().days).any():
        lines.append(
            f"The starter was fitted on Backblaze's {series(source['drive_models'])} from "
            f"{source['from']} to {source['through']}. On those disks and weeks these figures are "
            "too good."
        )
    return lines


def _policy_table(policies: Mapping[str, Policy], plan: PlanSettings) -> Table:
    return Table(
        "Acting on each tool's advice",
        ("Tool", "Swaps", "Pre-empted", "Precision", "Recall", "Lead, days", "Swaps for each"),
        [
            (
                name,
                f"{policy.swaps:,}",
                f"{len(policy.lead_days):,}",
                _shown(policy.precision, ".0%"),
                _shown(policy.recall, ".0%"),
                _shown(policy.median_lead, ".0f"),
                _shown(policy.swaps_each, ".1f"),
            )
            for name, policy in policies.items()
        ],
        f"We swap at a risk of {1 / plan.cost_ratio:.0%}, at most {plan.weekly_capacity} a week; "
        "the others swap all that they flag, a backlog of old errors included. Precision counts "
        "failures within 30 days of the swap. Recall counts any failure that a swap came before.",
    )


def _ranking_table(rankings: Mapping[str, Ranking]) -> Table:
    hits = f"Hits at {WEEKLY_BUDGET} swaps a week"
    return Table(
        "Ranking",
        ("Model", "Average precision", hits, "Predicted ÷ observed", "In the top 0.1%"),
        [
            (
                name,
                _shown(ranking.average_precision, ".3f"),
                str(ranking.hits),
                _shown(ranking.overall, ".2f"),
                _shown(ranking.top, ".2f"),
            )
            for name, ranking in rankings.items()
        ],
        "Over the disks that a model scores. A hit is a swap within 30 days of failing.",
    )


def _calibration_table(ranking: Ranking) -> Table:
    return Table(
        "Calibration",
        ("Risk", "Disk-weeks", "Predicted", "Observed"),
        [
            (
                f"{band.lowest * 100:g}% to {band.highest:.1%}".replace(".0%", "%"),
                f"{band.disk_weeks:,}",
                f"{band.predicted:.2%}",
                _shown(band.observed, ".2%"),
            )
            for band in ranking.bands
        ],
        "The share of disks in each band that failed within 30 days.",
    )


def _shown(figure: Figure | None, style: str) -> str | None:
    return figure and f"{figure.value:{style}} ({figure.low:{style}}–{figure.high:{style}})"

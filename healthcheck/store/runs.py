"""Scores, model cards, and the fit that the week's scores come from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import orjson

from healthcheck import clock
from healthcheck.store.database import AMONG, Store, among
from healthcheck.store.model_card import ModelCard, card_record, read_card

# A risk is the chance of failing within this many days.
HORIZON = 30
_UNISSUED_RUNS_KEPT = 3
_TRAILED_FROM = 0.01


class Score(NamedTuple):
    """What one method makes of one disk. A tuple, because a run has one for every disk.

    `method` is "rules", "none" where there is no evidence, or the name of a model. A model gives
    `risk`, the chance of failing within 30 days. Rules give a `tier`, and an `assumed_risk` that
    serves spares and group exposure and is never shown as the disk's own. `urgent` is for a disk
    that a rule says is failing now, or that one of the site's own rules says to replace.
    """

    method: str
    risk: float | None = None
    tier: Literal["replace", "watch", "note"] | None = None
    finding: Literal["at_risk", "wearing_out"] | None = None
    assumed_risk: float | None = None
    wear_out_day: int | None = None
    reason: str | None = None
    urgent: bool = False


class NewFit(NamedTuple):
    """A week's Monday, the key of the history and settings before it, and its model as JSON."""

    day: int
    key: str
    model: str


@dataclass(frozen=True, slots=True)
class Run:
    """Scores by disk id, and the model card, which is None where nothing has been scored."""

    day: int
    card: ModelCard | None
    scores: Mapping[int, Score]
    id: int | None = None
    new_fit: NewFit | None = field(default=None, compare=False, repr=False)


def find(store: Store, key: str) -> int | None:
    run_id: int | None = store.value("SELECT id FROM runs WHERE fingerprint = ?", key)
    return run_id


def find_fit(store: Store, key: str) -> str | None:
    model: str | None = store.value("SELECT model FROM fits WHERE fingerprint = ?", key)
    return model


def latest(store: Store, day: int) -> int | None:
    """The newest stored run up to a day, whatever has been read since."""
    run_id: int | None = store.value(
        "SELECT id FROM runs WHERE day <= ? ORDER BY day DESC, id DESC", day
    )
    return run_id


def load(store: Store, run_id: int, disk_ids: Iterable[int] | None = None) -> Run:
    [(day, card)] = store.rows("SELECT day, card FROM runs WHERE id = ?", run_id)
    sql = f"SELECT disk_id, {', '.join(Score._fields)} FROM scores WHERE run_id = ?"
    if disk_ids is None:
        rows = store.rows(sql, run_id)
    else:
        rows = store.rows(f"{sql} AND disk_id IN {AMONG}", run_id, among(disk_ids))
    scores = {row[0]: Score._make((*row[1:-1], bool(row[-1]))) for row in rows}
    return Run(day, read_card(orjson.loads(card)), scores, run_id)


def save(store: Store, run: Run, key: str) -> int:
    """Store a run once. Older ones go, but for those of issued weeks and the one in force today."""
    with store.write():
        if (run_id := find(store, key)) is not None:
            return run_id
        if run.new_fit:
            # A report on a past week must not cost this week its fit.
            this_week = clock.monday_of(clock.now() // clock.DAY)
            store.conn.execute("DELETE FROM fits WHERE day != ?", (this_week,))
            store.conn.execute("REPLACE INTO fits VALUES (?, ?, ?)", run.new_fit)
        card = orjson.dumps(card_record(run.card)).decode()
        saved: int = store.value(
            "INSERT INTO runs (day, fingerprint, card) VALUES (?, ?, ?) RETURNING id",
            run.day,
            key,
            card,
        )
        store.conn.executemany(
            f"INSERT INTO scores VALUES ({saved:d}, ?{', ?' * len(Score._fields)})",
            ((disk_id, *run.scores[disk_id]) for disk_id in sorted(run.scores)),
        )
        store.conn.execute(
            """INSERT OR REPLACE INTO risk_trail
               SELECT disk_id, ?2, risk FROM scores WHERE run_id = ?1 AND (risk >= ?3
                 OR (risk < ?3 AND disk_id IN (SELECT disk_id FROM risk_trail WHERE day = ?2)))""",
            (saved, run.day, _TRAILED_FROM),
        )
        store.conn.execute(
            """DELETE FROM runs WHERE id IN (
                 SELECT id FROM runs WHERE id NOT IN (SELECT run_id FROM weeks) AND id IS NOT ?
                 ORDER BY id DESC LIMIT -1 OFFSET ?)""",
            (latest(store, clock.now() // clock.DAY), _UNISSUED_RUNS_KEPT),
        )
    return saved


def risks_of(store: Store, disk_id: int, start: int, end: int) -> dict[int, float]:
    """A disk's risk by day: in each issued week, and on each scored day on which it was not low."""
    return dict(
        store.rows(
            """SELECT day, risk FROM (
                 SELECT day, risk, 1 AS trust FROM risk_trail WHERE disk_id = ?1 UNION ALL
                 SELECT day, risk, 2 FROM weeks CROSS JOIN scores USING (run_id) WHERE disk_id = ?1)
               WHERE day BETWEEN ?2 AND ?3 AND risk IS NOT NULL ORDER BY day, trust""",
            disk_id,
            start,
            end,
        )
    )


def forecasts(store: Store, run_id: int) -> list[tuple[int, float]]:
    """(disk id, risk) for each disk that a model scored."""
    return store.rows("SELECT disk_id, risk FROM scores WHERE run_id = ? AND risk >= 0", run_id)

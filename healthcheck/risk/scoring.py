"""One score for each disk, from what was known on a day. Reports and backtests both call this."""

from collections.abc import Iterator
from dataclasses import replace
from math import isnan

import numpy as np
import pandas as pd

from healthcheck.clock import end_of, monday_of
from healthcheck.config.risk import SiteRule
from healthcheck.risk import reasons, rules, site_rules
from healthcheck.risk.assessor import Assessor, Fitted
from healthcheck.risk.card import model_card
from healthcheck.risk.model import Recipe
from healthcheck.risk.population import Population, read_population
from healthcheck.state.fleet import Fleet, observe
from healthcheck.store import runs
from healthcheck.store.database import Store
from healthcheck.store.revision import run_key
from healthcheck.store.runs import NewFit, Run, Score

SCORED_FOR_DAYS = 30
_DISKS_AT_ONCE = 50_000
_WORTH_A_REASON = 0.01
_NO_EVIDENCE = Score("none", reason="It gives no error or wear counters, so it cannot be judged.")


def score_fleet(store: Store, fleet: Fleet) -> Run:
    """Score the fleet's readings with that week's model.

    Writes nothing, and sees nothing later. A fit that was not yet stored goes with the run.
    """
    sunday = last_day_learned(fleet.day)
    with store.snapshot():
        key = run_key(store, fleet.settings, sunday)
        if stored := runs.find_fit(store, key):
            return score(Fitted.from_json(stored), read_population(store, fleet))
        # Late, so that scoring with a stored fit does not wait for scikit-learn to load.
        from healthcheck.risk.learning import fit

        then = read_population(store, observe(store, fleet.settings, end_of(sunday)))
        fitted = fit(then, fleet.settings.model, Recipe())
        run = score(fitted, read_population(store, fleet))
        return replace(run, new_fit=NewFit(monday_of(fleet.day), key, fitted.to_json()))


def last_day_learned(day: int) -> int:
    """A week's model learns up to the Sunday before, so that no poll of the week changes it."""
    return monday_of(day) - 1


def score(fitted: Fitted, population: Population) -> Run:
    """Score each disk read in the population's last 30 days, which may be later than the fit."""
    disks = population.disks[population.disks.last_read >= population.day - SCORED_FOR_DAYS]
    scores: dict[int, Score] = {}
    for kind, alike in disks.groupby("kind"):
        for start in range(0, len(alike), _DISKS_AT_ONCE):
            batch = alike.iloc[start : start + _DISKS_AT_ONCE]
            found = _scores(population, batch, fitted.assessor(str(kind)))
            scores.update(zip(batch.id.tolist(), found, strict=True))
    for rule in fitted.settings.rules:
        measured = site_rules.measure(population, rule, population.day)
        met = disks.assign(measured=measured[disks.index]).dropna(subset="measured")
        for disk_id, value, protocol in zip(met.id, met.measured, met.protocol, strict=True):
            said = site_rules.statement(rule, value, protocol)
            scores[disk_id] = _under_site_rule(scores[disk_id], rule, said)
    card = model_card(fitted, population, sorted(disks.kind.unique()), scores.values())
    return Run(population.day, card, scores)


def _under_site_rule(score: Score, rule: SiteRule, said: str) -> Score:
    reason = " ".join(filter(None, [reasons.sentences(said), score.reason]))
    if rule.action == "watch":
        tier: rules.Tier = "replace" if score.tier == "replace" else "watch"
        return score._replace(tier=tier, finding=score.finding or "at_risk", reason=reason)
    # The rule is the site's policy and no evidence, so spares and groups keep the disk's own risk.
    assumed = score.assumed_risk or score.risk or rules.ASSUMED_RISK[None]
    return Score("rules", None, "replace", "at_risk", assumed, score.wear_out_day, reason, True)


def _scores(population: Population, disks: pd.DataFrame, assessor: Assessor) -> Iterator[Score]:
    rows = disks.index.to_numpy()
    # As of its last reading, so that a disk does not look calmer for having gone unread.
    signals = population.signals(
        rows, population.readings(rows, disks.last_read.to_numpy(), within=0)
    )
    rule_at = rules.first_rule(signals)
    wear_out = signals.day + rules.days_to_wear_out(signals).round()
    # Most disks have nothing to say, and only the others are worth turning into dictionaries.
    telling = reasons.has_errors(signals) | (rule_at != rules.NO_RULE)
    told = signals[telling].assign(wear_out=wear_out[telling])
    names, values = list(told.columns), (column.tolist() for _, column in told.items())
    rows_told = (dict(zip(names, row, strict=True)) for row in zip(*values, strict=True))
    facts = dict(zip(told.index.tolist(), rows_told, strict=True))
    risks = assessor.risk(signals)
    columns = zip(
        map(dict(enumerate(rules.RULES)).get, rule_at.tolist()),
        [None] * len(rows) if risks is None else risks.round(8).tolist(),
        rules.risk_of_rules(rule_at, assessor.tier_risks).tolist(),
        [None if isnan(day) else int(day) for day in wear_out.tolist()],
        np.isfinite(disks.failed_on).tolist(),
        disks.legible.tolist(),
        strict=True,
    )
    for at, (rule, risk, assumed, ends, failed, legible) in enumerate(columns):
        said = evidence = ""
        weighing = []
        if known := facts.get(at):
            said = reasons.statement(rule, known) if rule else ""
            evidence = reasons.evidence(known, assessor.kind)
            offset = assessor.offset_with_errors(known["model"])
            weighing = reasons.weighing(known, offset) if evidence else []
        urgent = bool(rule and rule.overrides and rule.finding == "at_risk")
        if failed:
            reason = reasons.sentences(said if rule and rule.overrides else "", evidence)
            yield Score("rules", None, "replace", "at_risk", 1.0, ends, reason, urgent)
        elif rule and (rule.overrides or (legible and risk is None)):
            reason = reasons.sentences(said, evidence)
            yield Score("rules", None, rule.tier, rule.finding, assumed, ends, reason, urgent)
        elif not legible:
            yield _NO_EVIDENCE
        elif risk is None:
            yield Score("rules", None, None, None, assumed, ends)
        elif rule and (rule.tier == "replace" or rule.lists or rule.finding == "wearing_out"):
            # The model decides the swap, but a disk this damaged or worn stays in sight.
            reason = reasons.sentences(said * (rule.tier == "watch"), evidence, *weighing)
            yield Score(assessor.method, risk, "watch", rule.finding, None, ends, reason)
        else:
            evidence = evidence or (reasons.NO_ERRORS if risk >= _WORTH_A_REASON else "")
            reason = reasons.sentences(evidence, *weighing) if evidence else None
            yield Score(assessor.method, risk, None, None, None, ends, reason)

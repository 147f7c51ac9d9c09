"""The model card: what judged each kind of disk, on what data, and how it has done lately."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from healthcheck import __version__
from healthcheck.clock import to_date
from healthcheck.config.model import ModelSettings
from healthcheck.risk.fleet import HARD_DISK, Fleet
from healthcheck.risk.judge import FAILURES_FOR_OTHER_KINDS, Judge
from healthcheck.risk.model import Recipe
from healthcheck.risk.rules import ASSUMED_RISK
from healthcheck.risk.starter import load_starter
from healthcheck.store.runs import Score
from healthcheck.words import count

_LEARNED = {
    "intensity": "repeated classification intensity resampling",
    "scorecard": "a logistic scorecard",
    "paper": "the published classification intensity resampling",
}
_LIMIT = (
    "Many disks fail with no warning in SMART: about a third did in Backblaze's 2018 data. "
    "A low risk is no substitute for redundancy."
)


def model_card(
    fleet: Fleet,
    judges: Sequence[Judge],
    scores: Iterable[Score],
    settings: ModelSettings,
    recipe: Recipe,
) -> dict[str, Any]:
    methods = Counter(score.method for score in scores)
    warnings = [warning for judge in judges for warning in _warnings(judge)]
    if unjudged := methods["none"]:
        warnings.append(f"{count(unjudged, 'disk')} gave no error or wear counters to judge by.")
    return {
        "version": __version__,
        "as_of": str(to_date(fleet.day)),
        "settings": settings.model_dump(),
        "recipe": asdict(recipe),
        "data": {
            "first_day": str(to_date(int(fleet.read_days[0]))) if judges else None,
            "days_read": len(fleet.read_days),
            "disks": len(fleet.disks),
        },
        "starter": load_starter().source,
        "methods": dict(sorted(methods.items())),
        "kinds": {judge.kind: _facts(judge) for judge in judges},
        "summary": [*(line for judge in judges for line in _summary(judge)), _LIMIT],
        "warnings": warnings,
    }


def _facts(judge: Judge) -> dict[str, Any]:
    tiers = (tier or "no finding" for tier in ASSUMED_RISK)
    return {
        "method": judge.method,
        "samples": judge.samples,
        "disk_weeks": judge.disk_weeks,
        "failures": judge.failures,
        "recent_trial": asdict(judge.trial) if judge.trial else None,
        "refit_rejected": judge.rejected,
        "censored_bands": judge.censored_bands,
        "tier_risks": dict(zip(tiers, judge.tier_risks.round(5).tolist(), strict=True)),
    }


def _summary(judge: Judge) -> Iterable[str]:
    subject, source = f"{judge.kind}s are judged by", load_starter().source
    if judge.method == "rules":
        yield (
            f"{subject} stated rules, and get no percentage until a model learned from at least "
            f"{FAILURES_FOR_OTHER_KINDS} of their failures beats the rules. "
            f"Failures to learn from here: {judge.failures:,}."
        )
    elif judge.method == "starter":
        yield (
            f"{subject} the starter scorecard, fitted on {source['failures']} failures in "
            f"{source['credit']}. Failures to learn from here: {judge.failures:,}."
        )
    else:
        yield (
            f"{subject} {_LEARNED[judge.method]}, learned from {judge.failures:,} failures in "
            f"{judge.disk_weeks:,} disk-weeks here."
        )
    trial = judge.trial
    if trial and trial.failures and not judge.rejected:
        yield (
            f"On weeks it had not seen, {trial.first_day} to {trial.last_day}, it predicted "
            f"{trial.refit.predicted_over_observed} failures for each one observed, with an "
            f"average precision of {trial.refit.average_precision:.2f} against "
            f"{trial.baseline.average_precision:.2f} for {_baseline(judge)}."
        )
    if judge.censored_bands:
        yield (
            f"Most {judge.kind}s with a risk of {' or '.join(judge.censored_bands)} were removed "
            f"before their fate was known, so there the estimate of {_baseline(judge)} stands."
        )


def _warnings(judge: Judge) -> Iterable[str]:
    if judge.rejected:
        yield (
            f"The model refitted on this site's {judge.kind}s did worse than {_baseline(judge)} "
            "on recent weeks, and was not used."
        )
    if judge.method == "paper":
        yield (
            f"The paper's method is selected. Its figures for {judge.kind}s rank disks but are not "
            "probabilities: they overstate the risk many times over."
        )


def _baseline(judge: Judge) -> str:
    return "the starter" if judge.kind == HARD_DISK else "the rules"

"""A refit must prove itself on recent weeks that it has not seen."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import xlogy
from sklearn.metrics import average_precision_score

from healthcheck.clock import to_date
from healthcheck.numeric import Floats
from healthcheck.risk.bands import risk_bands
from healthcheck.risk.samples import RiskFunction, failures_in
from healthcheck.store.model_card import Trial, TrialResult
from healthcheck.store.runs import HORIZON

FEWEST_FAILURES = 5
_HELD_OUT_DAYS = 56


def try_out(
    samples: pd.DataFrame,
    fit: Callable[[pd.DataFrame], RiskFunction],
    baseline: RiskFunction,
    spent: list[int],
) -> Trial | None:
    """None if there is too little history to hold any out.

    The `spent` days went into the starter, so they can test neither it nor a refit begun from it.
    """
    last = int(samples.day.max())
    # With a short history, hold out a third of it.
    start = last - min(_HELD_OUT_DAYS, (last - int(samples.day.min())) // 3)
    recent = samples[(samples.day > start) & ~samples.day.isin(spent)]
    # The gap keeps any one failure from labelling samples on both sides.
    earlier = samples[samples.day <= start - HORIZON]
    if recent.empty or not can_learn_from(earlier):
        return None
    risks = fit(earlier)(recent), baseline(recent)
    losses = [_losses(recent, risk) for risk in risks]
    gains = (losses[1] - losses[0]).groupby(recent.disk).sum()
    error = np.sqrt(((gains - gains.mean()) ** 2).sum())
    return Trial(
        str(to_date(int(recent.day.min()))),
        str(to_date(int(recent.day.max()))),
        failures_in(recent),
        _result(recent, risks[0]),
        _result(recent, risks[1]),
        round(float(gains.sum() / max(error, 1e-9)), 2),
    )


def can_learn_from(samples: pd.DataFrame) -> bool:
    return failures_in(samples) >= FEWEST_FAILURES and bool((samples.outcome == 0).any())


def _losses(samples: pd.DataFrame, risk: Floats) -> "pd.Series[float]":
    risk = risk.clip(1e-6, 1 - 1e-6)
    likelihood = xlogy(samples.outcome, risk) + xlogy(1 - samples.outcome, 1 - risk)
    losses: pd.Series[float] = -samples.weight * likelihood
    return losses


def _result(samples: pd.DataFrame, risk: Floats) -> TrialResult:
    loss = round(float(_losses(samples, risk).sum() / samples.weight.sum()), 6)
    if not failures_in(samples):
        return TrialResult(loss, None, None)
    seen, risk = samples.loc[samples.known, ["outcome", "weight"]], risk[samples.known]
    precision = average_precision_score(seen.outcome, risk, sample_weight=seen.weight)
    ratio = (seen.weight * risk).sum() / (seen.weight * seen.outcome).sum()
    failed, disks = (seen.outcome == 1).to_numpy(), samples.disk[samples.known].to_numpy()
    bands = risk_bands(risk, seen.weight.to_numpy(), failed, disks)
    return TrialResult(loss, round(float(precision), 4), round(float(ratio), 2), bands)

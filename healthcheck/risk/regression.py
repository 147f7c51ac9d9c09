"""Fitting a scorecard: it starts from known coefficients, and moves as far as the data insists."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import brentq, minimize
from scipy.special import expit

from healthcheck.numeric import Floats
from healthcheck.risk.scorecard import Scorecard

# Penalties on the squared distance from the prior. A failure is seen on about four Mondays, so
# 4 is a prior standard deviation of about one in log-odds.
_LEVEL_PENALTY, _DRIVE_MODEL_PENALTY = 4.0, 12.0

_SHIFT_PENALTY = 40.0
_HALF_LIFE_DAYS = 365


def fit_scorecard(
    terms: pd.DataFrame,
    samples: pd.DataFrame,
    prior: Scorecard,
    penalty: float,
    floors: Mapping[str, float] | None = None,
) -> Scorecard:
    """The likeliest scorecard near `prior` in which no error lowers the risk.

    scikit-learn's logistic regression can neither bound a coefficient nor shrink it to a prior.
    """
    codes, models = pd.factorize(samples.model, sort=True)
    size, width = len(samples), 3 * len(models)
    # Each drive model has an offset for its quiet disks, one for those with errors, and one for
    # both. One model alone is the whole site, which the intercept already describes.
    own = sparse.eye_array(width, format="csr") * (len(models) > 1)
    by_model = own[3 * codes + terms["media.any"].to_numpy(dtype=int)] + own[3 * codes + 2]
    values = sparse.csr_array(np.column_stack([np.ones(size), terms]))
    design = sparse.hstack([values, by_model], format="csr")
    known = [prior.coefficients.get(name, 0) for name in terms.columns]
    centre = np.r_[prior.intercept, known, np.zeros(width)]
    counts = [1, len(known), width]
    penalties = np.repeat([_LEVEL_PENALTY, penalty, _DRIVE_MODEL_PENALTY], counts)
    outcome, weight = samples.outcome.to_numpy(), samples.weight.to_numpy()

    # Steps in units of each coefficient's own curvature converge several times sooner.
    guess = expit(design @ centre)
    scale = (design.power(2).T @ (weight * guess * (1 - guess)) + penalties) ** -0.5

    def loss(step: Floats) -> tuple[float, Floats]:
        moved = step * scale
        odds = design @ (centre + moved)
        misfit = (weight * (np.logaddexp(0, odds) - outcome * odds)).sum()
        slope = design.T @ (weight * (expit(odds) - outcome)) + penalties * moved
        return misfit + (penalties * moved**2).sum() / 2, slope * scale

    least = [(floors or {}).get(name, 0) for name in terms.columns]
    lowest = (np.r_[-np.inf, least, np.full(width, -np.inf)] - centre) / scale
    bounds = [(low, None) for low in lowest]
    found = minimize(
        loss, np.zeros(len(centre)), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6
    )
    [intercept], fitted, offsets = np.split(centre + found.x * scale, np.cumsum(counts)[:2])
    each, both = np.hsplit(offsets.reshape(-1, 3), [2])
    return Scorecard(
        float(intercept),
        {
            name: value
            for name, value in zip(terms.columns, fitted.tolist(), strict=True)
            if value > 5e-4
        },
        dict(zip(models, map(tuple, (each + both).tolist()), strict=True)),
    )


def level_shift(log_odds: Floats, samples: pd.DataFrame) -> float:
    """What to add to the log-odds so that they sum to the failures seen, recent weeks foremost."""
    weight = samples.weight * np.exp2((samples.day - samples.day.max()) / _HALF_LIFE_DAYS)
    observed = (weight * samples.outcome).sum()

    def excess(shift: float) -> float:
        return float((weight * expit(log_odds + shift)).sum() - observed + _SHIFT_PENALTY * shift)

    return float(brentq(excess, -30, 30))

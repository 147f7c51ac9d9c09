"""Keeping risks at the level of real failure rates, also where our advice hides the outcome."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from healthcheck.numeric import Floats
from healthcheck.risk.samples import RiskFunction

BAND_EDGES = (0.01, 0.05, 0.15)
# The learned model loses its say in a band as the share of unknown outcomes goes between these.
_CENSORED = (0.25, 0.5)
_SUREST_SEEN = 0.8


def temper(risks: Floats) -> Floats:
    """No real disk has shown that a risk can be near certain. The order stays as it is."""
    tempered: Floats = np.minimum(risks, (risks + _SUREST_SEEN) / 2)
    return tempered


def censored_shares(samples: pd.DataFrame, baseline: RiskFunction) -> Floats:
    """For each band of the baseline's risk, the share of disk-weeks with an unknown outcome."""
    band, bands = np.digitize(baseline(samples), BAND_EDGES), len(BAND_EDGES) + 1
    unknown = np.bincount(band, samples.weight * ~samples.known, bands)
    shares: Floats = unknown / np.maximum(np.bincount(band, samples.weight, bands), 1)
    return shares


def kept_bands(shares: Sequence[float]) -> tuple[str, ...]:
    """The bands in which the baseline's estimate stands alone."""
    edges = (0, *BAND_EDGES, 1)
    kept = (at for at, share in enumerate(shares) if share >= _CENSORED[1])
    return tuple(f"{edges[at]:.0%} to {edges[at + 1]:.0%}" for at in kept)


def defer_where_censored(learned: Floats, baseline: Floats, shares: Sequence[float]) -> Floats:
    """The learned risk, giving way to the baseline's in bands where few outcomes were seen."""
    say = np.interp(shares, _CENSORED, (1, 0))
    if say.min() == 1:
        return learned
    # The say fades in below each edge, so that two like disks never get unlike risks.
    knots = np.log(np.outer(BAND_EDGES, (0.7, 1))).ravel()
    say = np.interp(np.log(baseline), knots, np.repeat(say, 2)[1:-1])
    blended: Floats = expit(say * logit(learned) + (1 - say) * logit(baseline))
    return blended

"""How the starter is made from other people's fleets."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from healthcheck.risk import features
from healthcheck.risk.onsets import USUAL_RATE
from healthcheck.risk.population import HARD_DISK, Population
from healthcheck.risk.regression import fit_scorecard
from healthcheck.risk.samples import failures_in, training_set
from healthcheck.risk.scorecard import Scorecard

BLANK = Scorecard(intercept=-7.0)
# An assumption, since too few disks run on with thousands of bad sectors to fit it: on first
# sight, the odds grow at least in proportion to the count from 100 to 10,000.
_FLOORS = {"unwatched.media.heavy": 2.3}
_PENALTY = 10.0
_VIEW_WEIGHT = 0.25


def starter_samples(population: Population, start: int) -> pd.DataFrame:
    """A fleet's hard disks on each Monday from `start` whose outcome was seen."""
    among = (population.disks.kind == HARD_DISK).to_numpy()
    samples = training_set(population, among, lambda signals: np.zeros(len(signals)), seed=0)
    return samples[samples.day >= start]


def fit_starter(fleets: Sequence[pd.DataFrame]) -> Scorecard:
    """The mean of a scorecard for each fleet's samples, weighted by its failures.

    Fleets differ in what they count as a failure. One fit over all of them would take that for an
    effect of whichever counters tell them apart.
    """
    fitted = [_fit_one(samples) for samples in fleets]
    failures = np.array([max(failures_in(samples), 1) for samples in fleets])
    # A fleet has no say on a counter that it lacks, unless they all do.
    varies = pd.DataFrame([features.terms(samples).std() > 0 for samples in fleets])
    say = (varies | ~varies.any()).mul(failures, axis=0)
    each = pd.DataFrame([card.coefficients for card in fitted], columns=say.columns).fillna(0)
    mean = (each * say).sum() / say.sum()
    return Scorecard(
        float(np.average([card.intercept for card in fitted], weights=failures)),
        {str(name): value for name, value in mean[mean > 0].items()},
    )


def _fit_one(samples: pd.DataFrame) -> Scorecard:
    """Each sample is also shown as a site with less to go on would see it.

    That is at a first reading, and on a drive without uncorrectable errors or timeouts.
    """
    trends = [
        name for name in samples.columns if "." in name and not name.endswith((".level", ".now"))
    ]
    absent = [
        name for name in samples.columns if name.startswith(("uncorrectable.", "command_timeouts."))
    ]

    def forget(view: pd.DataFrame, names: list[str]) -> pd.DataFrame:
        blanks = {"since": np.inf, "level": np.nan, "now": np.nan}
        values = {name: blanks.get(name.split(".")[1], 0.0) for name in names}
        return view.assign(**values, weight=view.weight * _VIEW_WEIGHT)

    first_sight = forget(samples, trends).assign(watched=0.0, onset_rate=USUAL_RATE)
    views = pd.concat([samples, first_sight, forget(samples, absent), forget(first_sight, absent)])
    return fit_scorecard(features.terms(views), views.assign(model=""), BLANK, _PENALTY, _FLOORS)

"""Fitting a site's models, and choosing for each kind of disk whether to use one."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.ensemble import ExtraTreesClassifier
from threadpoolctl import ThreadpoolController

from healthcheck.config.risk import ModelSettings
from healthcheck.resampling import IntensityResamplingClassifier, RepeatedIntensityClassifier
from healthcheck.risk import features, rules
from healthcheck.risk.assessor import FAILURES_FOR_OTHER_KINDS, Assessor, Fitted, untaught
from healthcheck.risk.calibration import censored_shares
from healthcheck.risk.model import Learned, Recipe
from healthcheck.risk.population import HARD_DISK, Population
from healthcheck.risk.regression import fit_scorecard, level_shift
from healthcheck.risk.samples import failures_in, training_set
from healthcheck.risk.scorecard import Scorecard
from healthcheck.risk.starter import load_starter
from healthcheck.risk.trees import Trees
from healthcheck.risk.validation import can_learn_from, try_out

_PAPER_HEALTHY_ROWS = 100_000
_thread_pools = cache(ThreadpoolController)


def fit(population: Population, settings: ModelSettings, recipe: Recipe) -> Fitted:
    # The sums are small, so threads only slow them and make their rounding vary.
    with _thread_pools().limit(limits=1):
        assessors = {
            kind: _choose(population, kind, settings, recipe)
            for kind in population.disks.kind.unique()
        }
    return Fitted(population.day, settings, recipe, assessors)


def _choose(population: Population, kind: str, settings: ModelSettings, recipe: Recipe) -> Assessor:
    starter, hard_disk, baseline = load_starter(), kind == HARD_DISK, untaught(kind).baseline
    samples = training_set(
        population, (population.disks.kind == kind).to_numpy(), baseline, settings.seed
    )
    fallback = replace(
        untaught(kind),
        tier_risks=tuple(rules.tier_risks(samples).tolist()),
        samples=len(samples),
        disk_weeks=round(samples.weight.sum()),
        failures=failures_in(samples),
    )
    enough = hard_disk or fallback.failures >= FAILURES_FOR_OTHER_KINDS
    if settings.method == "starter" or not enough or not can_learn_from(samples):
        return fallback
    if settings.method == "paper":
        return replace(fallback, method="paper", paper=fit_paper(samples, settings.seed))

    if settings.method == "scorecard":
        recipe = replace(recipe, rounds=0)
    learn = partial(fit_intensity, prior=starter.scorecard, recipe=recipe, seed=settings.seed)
    trial = try_out(samples, learn, baseline, starter.days)
    # Only beyond noise: near a tie, switching models week by week would churn the list.
    if trial and trial.gain < -1:
        return replace(fallback, trial=trial, rejected=True)
    if not hard_disk and (trial is None or trial.gain <= 0):
        return replace(fallback, trial=trial, rejected=trial is not None)
    return replace(
        fallback,
        method=settings.method,
        learned=learn(samples),
        censored=tuple(censored_shares(samples, baseline).tolist()),
        trial=trial,
    )


def fit_intensity(samples: pd.DataFrame, prior: Scorecard, recipe: Recipe, seed: int) -> Learned:
    """Forests on repeated intensity draws, started from and blended with the site's scorecard.

    The scorecard gives the first intensities and orders the long tail of old errors, which trees
    blur. The forests add interactions, and tell quiet disks apart by age, heat and workload.
    """
    terms = features.terms(samples)
    model = Learned(fit_scorecard(terms, samples, prior, recipe.scorecard_penalty))
    if recipe.rounds:
        model = _with_forests(model, samples, terms, recipe, seed)
    return replace(model, shift=level_shift(model.log_odds(samples, terms), samples))


def _with_forests(
    model: Learned, samples: pd.DataFrame, terms: pd.DataFrame, recipe: Recipe, seed: int
) -> Learned:
    odds = model.log_odds(samples, terms)
    model = replace(model, forest_terms=tuple(terms.columns[terms.max() > terms.min()]))
    columns = model.columns(samples, terms, odds)
    # An outcome between 0 and 1 becomes one row of each class, weighted by its share.
    outcome = samples.outcome.to_numpy()
    failing, rows = np.nonzero([outcome < 1, outcome > 0])
    weight = samples.weight.to_numpy()[rows] * np.where(failing, outcome[rows], 1 - outcome[rows])
    forests = RepeatedIntensityClassifier(
        ExtraTreesClassifier(
            recipe.trees, min_samples_leaf=recipe.leaf, max_features=recipe.columns_per_split
        ),
        n_rounds=recipe.rounds,
        draw_ratio=recipe.draw_ratio,
        power=recipe.power,
        random_state=seed,
    ).fit(columns[rows], failing, stands_for=weight, intensity=expit(odds[rows]))
    failures = failures_in(samples)
    share = recipe.forest_share * failures / (failures + recipe.half_trust)
    return replace(model, forests=Trees.of(forests.estimators_), forest_share=share)


def fit_paper(samples: pd.DataFrame, seed: int) -> Trees:
    """The published method on raw values. Its output is an intensity, not a probability."""
    known = samples[samples.known]
    failing, healthy = known[known.outcome == 1], known[known.outcome == 0]
    ratio = healthy.weight.sum() / failing.weight.sum()
    # Drawing by weight undoes the thinning, so that the paper's steps see the fleet as it is.
    size = min(round(healthy.weight.sum()), _PAPER_HEALTHY_ROWS)
    healthy = healthy.sample(size, replace=True, weights=healthy.weight, random_state=seed)
    rows = pd.concat([failing, healthy])
    classifier = IntensityResamplingClassifier(
        mixed_above=0 if ratio > 100 else np.inf, random_state=seed
    ).fit(features.raw_values(rows), rows.outcome.astype(int))
    return Trees.of([classifier.estimator_])

"""Fitting time and F1 at the paper's scale, 3.85 million samples at 1,000:1, beside SMOTE.

Usage: python -m benchmarks.paper_scale FLEET [--share 0.1] [--split disks] [--no-peer]

FLEET is Backblaze's 2018 history as Parquet. A failing sample is one reading in the ten days up
to a failure, and its features are the raw attributes. Every method trains on the same share of
80% of the samples, and is tested on all of the other 20%.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import average_precision_score, f1_score
from sklearn.model_selection import GroupShuffleSplit

from healthcheck.resampling import IntensityResamplingClassifier, RepeatedIntensityClassifier

FAILING, HEALTHY = 3_850, 3_850_141


def load(path: Path) -> pd.DataFrame:
    fleet = pd.read_parquet(path, dtype_backend="pyarrow").dropna()
    failed_on = fleet.date.where(fleet.failure == 1).astype("datetime64[s]")
    failed_on = failed_on.groupby(fleet.serial_number).transform("min")
    days_left = (failed_on - fleet.date.astype("datetime64[s]")).dt.days
    rows = fleet.filter(regex="_raw$").astype(np.float32).assign(disk=fleet.serial_number)
    failing = rows[days_left.between(0, 9)].sample(FAILING, random_state=0)
    healthy = rows[days_left.isna()].sample(HEALTHY, random_state=0)
    return pd.concat([failing.assign(failing=True), healthy.assign(failing=False)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fleet", type=Path)
    parser.add_argument("--share", type=float, default=0.1, help="of the training samples")
    parser.add_argument(
        "--split",
        choices=["disks", "rows"],
        default="disks",
        help="rows puts one disk on both sides, which rewards recognising it",
    )
    parser.add_argument("--no-peer", action="store_true")
    args = parser.parse_args()

    rows = load(args.fleet)
    X, y = rows.filter(regex="_raw$").to_numpy(), rows.failing.to_numpy()
    groups = pd.factorize(rows.disk)[0] if args.split == "disks" else np.arange(len(y))
    train, test = next(GroupShuffleSplit(test_size=0.2, random_state=0).split(X, y, groups))
    train = train[np.random.default_rng(0).random(len(train)) < args.share]
    print(f"{len(train):,} training samples, {y[train].sum():,} failing, split by {args.split}")

    methods: dict[str, Any] = {
        "repeated": RepeatedIntensityClassifier(random_state=0),
        "paper": IntensityResamplingClassifier(random_state=0),
    }
    if not args.no_peer:
        forest = RandomForestClassifier(random_state=0)
        methods["SMOTE + forest"] = make_pipeline(SMOTE(random_state=0), forest)
    for name, model in methods.items():
        wall, cpu = time.perf_counter(), time.process_time()
        model.fit(X[train], y[train])
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        risk = model.predict_proba(X[test])[:, 1]
        print(
            f"{name:15} wall {wall:6.1f} s  CPU {cpu:6.1f} s"
            f"  F1 {f1_score(y[test], risk > 0.5):.3f}"
            f"  average precision {average_precision_score(y[test], risk):.3f}"
            f"  predicted / observed {risk.sum() / y[test].sum():.1f}",
            flush=True,
        )


if __name__ == "__main__":
    main()

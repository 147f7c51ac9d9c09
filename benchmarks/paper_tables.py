"""Reproduce Tables 6 to 8 of the paper: F1 and fitting time on its public benchmark sets.

Usage: python -m benchmarks.paper_tables FOLDER [--splits 10]

FOLDER holds the imbalanced-learn benchmark sets as NAME.npz, each with arrays X and y. Exits 1
if the mean F1 of bucket or mixed sampling is more than 0.02 below the paper's.
"""

import argparse
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split

from healthcheck.resampling import IntensityResamplingClassifier, ScreenedSMOTE

TOLERANCE = 0.02
SETS = [
    "optical_digits",
    "pen_digits",
    "coil_2000",
    "letter_img",
    "webpage",
    "mammography",
    "abalone_19",
]
# The paper gives bucket undersampling twice, in Tables 6 and 7. Table 7 leaves out abalone_19.
PAPER_F1 = pd.DataFrame(
    {
        "random under": [0.8802, 0.9783, 0.1743, 0.7539, 0.3514, 0.3418, 0.0115],
        "buckets": [0.9267, 0.9930, 0.1735, 0.9012, 0.5422, 0.5010, 0.0126],
        "screened SMOTE": [0.8811, 0.9869, 0.1319, 0.9271, 0.7109, 0.7459, None],
        "mixed": [0.9289, 0.9862, 0.2080, 0.9272, 0.6766, 0.7292, None],
    },
    index=SETS,
)
PAPER_SECONDS = pd.DataFrame(
    {
        "random under": [0.2360, 0.2366, 0.2384, 0.2373, 0.2788, 0.2335, 0.2323],
        "buckets": [0.3406, 0.3409, 0.3449, 0.3430, 0.4424, 0.3380, 0.3364],
        "screened SMOTE": [0.5751, 0.7423, 0.6101, 0.6489, 1.5856, 0.4542, None],
        "mixed": [0.6998, 0.8977, 0.7519, 0.7527, 1.4937, 0.5665, None],
    },
    index=SETS,
)


def methods(seed: int) -> dict[str, Any]:
    forest = RandomForestClassifier(random_state=seed)
    return {
        "none": forest,
        "random under": make_pipeline(RandomUnderSampler(random_state=seed), forest),
        "SMOTE": make_pipeline(SMOTE(random_state=seed), forest),
        "buckets": IntensityResamplingClassifier(mixed_above=np.inf, random_state=seed),
        "screened SMOTE": make_pipeline(ScreenedSMOTE(random_state=seed), forest),
        "mixed": IntensityResamplingClassifier(mixed_above=0, random_state=seed),
    }


def measure(folder: Path, splits: int) -> pd.DataFrame:
    rows = []
    for name in SETS:
        data = np.load(folder / f"{name}.npz")
        X, y = data["X"], data["y"] == 1
        for seed in range(splits):
            print(f"{name}, split {seed + 1}", file=sys.stderr)
            train, test = train_test_split(
                np.arange(len(y)), test_size=0.2, stratify=y, random_state=seed
            )
            for method, model in methods(seed).items():
                started = time.process_time()
                model.fit(X[train], y[train])
                seconds = time.process_time() - started
                rows.append((name, method, f1_score(y[test], model.predict(X[test])), seconds))
    return pd.DataFrame(rows, columns=["set", "method", "f1", "seconds"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--splits", type=int, default=10)
    args = parser.parse_args()
    results = measure(args.folder, args.splits)
    f1, seconds = (
        results.pivot_table(index="set", columns="method", values=column, sort=False)
        for column in ("f1", "seconds")
    )
    for title, ours, paper in (("F1", f1, PAPER_F1), ("CPU seconds", seconds, PAPER_SECONDS)):
        table = ours.join(paper, rsuffix=" (paper)").round(3)
        print(f"{title}\n{table.to_string(na_rep='-')}\n")
    gaps = []
    for method in ("buckets", "mixed"):
        theirs = PAPER_F1[method].dropna()
        mean = f1[method][theirs.index].mean()
        gaps.append(theirs.mean() - mean)
        print(f"{method}: mean F1 {mean:.3f}, paper {theirs.mean():.3f}, {len(theirs)} sets")
    return int(max(gaps) > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())

"""The backtest on both real fleets, scored by the independent scorers, and what each part adds.

Usage: python -m benchmarks.replay DATA WORK [2018 mixed]

DATA holds backblaze-2018 and backblaze-2014-2015, and has the scorers in ../tools. WORK is a
scratch folder, in which the homes are made.
"""

import subprocess
import sys
from pathlib import Path

from benchmarks.workspace import Workspace

JUDGED = {
    "2018": ["--from", "2018-04-02", "--to", "2018-08-27"],
    "mixed": ["--from", "2015-04-06", "--to", "2015-11-30"],
}


def python(*words: str) -> None:
    print(f"\n$ python {' '.join(words)}", flush=True)
    subprocess.run([sys.executable, *words], check=True)


def main(data: str, work: str, *chosen: str) -> None:
    tools, space = f"{data}/../tools", Workspace(Path(data), Path(work))
    fleets = {
        "early": str(space.input("mixed", "early", data, "--to", "2015-03-31")),
        "2018": f"{data}/backblaze-2018",
        "mixed": str(space.input("mixed", "mixed", data)),
    }
    homes = {name: f"{work}/home-{name}" for name in fleets}
    for name, fleet in fleets.items():
        python("-m", "healthcheck", "--home", homes[name], "import", fleet)
    for name in chosen or JUDGED:
        weeks, scores, swaps = JUDGED[name], f"{work}/{name}-scores.csv", f"{work}/{name}-swaps.csv"
        files = ["--scores", scores, "--swaps", swaps]
        python("-m", "healthcheck", "--home", homes[name], "backtest", *weeks, *files)
        python(f"{tools}/score_swaps.py", fleets[name], swaps, *weeks)
        python(f"{tools}/score_replay.py", fleets[name], scores, *weeks)
        makers = ["--starter-homes", homes["early"], homes["2018"]] if name == "mixed" else []
        python("-m", "benchmarks.parts", homes[name], *weeks, *makers)


if __name__ == "__main__":
    if len(sys.argv) < 3 or set(sys.argv[3:]) - set(JUDGED):
        sys.exit(__doc__)
    main(*sys.argv[1:])

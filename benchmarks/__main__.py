"""Reproduces the figures in docs/. With no part named, it gives the table of waits.

Usage: python -m benchmarks [DATA WORK [all | waits scale collect sources wear dashboard model
       review paper drills]]

DATA holds backblaze-2018, backblaze-2014-2015, backblaze-samples, imbalanced and ssd-wear.zip, and
is ../shared/data by default. WORK is a scratch folder, and a temporary one by default. The waits
take about half an hour and 8 GB. All parts take about two hours and 25 GB.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.replay import python

_SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


def main(data: str, work: str, *chosen: str) -> None:
    if not Path(data).is_dir():
        sys.exit(f"There is no folder {data}.\n\n{__doc__}")
    fleet = f"{data}/backblaze-2018"
    parts = {
        "waits": [["benchmarks.waits", data, work]],
        "scale": [["benchmarks.scale", data, work]],
        "collect": [["benchmarks.collect", run] for run in ("fleet", "parse", "host", "fuzz")],
        "sources": [
            ["benchmarks.sources", run, f"{work}/{run}"]
            for run in ("attrlog", "prometheus", "redfish")
        ],
        "wear": [["benchmarks.wear", f"{data}/ssd-wear.zip"]],
        "dashboard": [["benchmarks.dashboard"]],
        "model": [["benchmarks.replay", data, work]],
        # On the homes that `model` leaves.
        "review": [
            ["benchmarks.review", "chance"],
            ["benchmarks.review", "failures", f"{work}/home-2018", "2018-03-01", "2018-07-01"],
            ["benchmarks.review", "failures", f"{work}/home-early", "2014-05-01", "2014-12-01"],
            ["benchmarks.review", "failures", f"{work}/home-mixed", "2015-01-01", "2015-10-01"],
            ["benchmarks.review", "avoided", f"{work}/home-2018", "2018-04-02", "2018-08-27"],
            ["benchmarks.review", "avoided", f"{work}/home-mixed", "2015-04-06", "2015-11-30"],
        ],
        "paper": [
            ["benchmarks.paper_tables", f"{data}/imbalanced"],
            ["benchmarks.paper_scale", fleet],
            ["benchmarks.paper_scale", fleet, "--split", "rows"],
            ["benchmarks.paper_scale", fleet, "--share", "1", "--no-peer"],
        ],
        "drills": [["pytest", "-q", "-n", "2", "tests/drills", "--kills", "200"]],
    }
    if not {*chosen} <= {*parts, "all"}:
        sys.exit(__doc__)
    for part in parts if "all" in chosen else chosen or ["waits"]:
        for words in parts[part]:
            python("-m", *words)


if __name__ == "__main__":
    if len(sys.argv) == 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(*sys.argv[1:] or (str(_SHARED), scratch))

"""The evidence for a warranty claim, as one ZIP."""

import zipfile
from pathlib import Path

from collectors.counters import COUNTERS
from healthcheck import clock
from healthcheck.report.biography import Biography, describe
from healthcheck.report.records import write_csv
from healthcheck.store import evidence, facts, trends
from healthcheck.store.database import Store
from healthcheck.store.readings import PEAKS


def write_bundle(store: Store, life: Biography, path: Path) -> None:
    """A summary, each day's reading and peaks, the disk's history and the smartctl output kept."""
    last, columns = life.disk.last, ("verdict", *COUNTERS, *PEAKS)
    summary = [f"{label + ':':<11}{text}" for label, text in describe(life)]
    if facts.is_simulated(store):
        summary.insert(0, "Simulated data. No real disk is described here.")
    rows = trends.history(store, last.id, columns, last.first_day, last.day)
    readings = ((clock.to_date(day), *values) for day, *values in rows)
    # Who recorded what, and why, is the team's own business.
    happened = (
        (clock.to_date(line.day), line.what, line.source)
        for line in life.history
        if line.source and not line.struck_out_by
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as bundle:
        bundle.writestr("summary.txt", "\n".join(summary) + "\n")
        bundle.writestr("readings.csv", write_csv(("date", *columns), readings))
        bundle.writestr("events.csv", write_csv(("date", "event", "source"), happened))
        for at, text in evidence.of_disk(store, last.id):
            bundle.writestr(f"smartctl/{clock.iso(at).replace(':', '')}.txt", text)

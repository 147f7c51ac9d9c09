"""Times smartd's logs, Prometheus and Redfish on simulated data, each beside a plain script.

Usage: python -m benchmarks.sources attrlog|prometheus|redfish WORK [DISKS or HOSTS]
"""

import base64
import json
import os
import sqlite3
import ssl
import sys
import time
import urllib.parse
import urllib.request
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.measure import HEALTHCHECK, measure

DAY, CHECKS_A_DAY, DISKS_A_HOST = 86400, 48, 50
TODAY = int(time.time()) // DAY
# The plain script parses 87 million lines at full size, so it is timed on this many logs.
BASELINE_LOGS = 100
NAMES = {
    1: "Raw_Read_Error_Rate",
    3: "Spin_Up_Time",
    5: "Reallocated_Sector_Ct",
    9: "Power_On_Hours",
    187: "Reported_Uncorrect",
    188: "Command_Timeout",
    194: "Temperature_Celsius",
    197: "Current_Pending_Sector",
    198: "Offline_Uncorrectable",
    199: "UDMA_CRC_Error_Count",
}
LOGGED = sorted({*NAMES, 4, 7, 10, 12, 18, 190, 192, 193, 200, 240, 241, 242})


def timed(label: str, *command: object, scale: float = 1) -> None:
    cost = measure(*command, runs=1)
    wall, used = cost.seconds * scale, (cost.cpu_seconds or 0) * scale
    print(f"{label}: {wall:.1f} s, {used:.1f} s of CPU, {cost.mebibytes:,.0f} MiB", flush=True)


def plainly(*words: object) -> list[object]:
    return [sys.executable, "-m", "benchmarks.sources", *words]


def raw(number: int, disk: int, check: int) -> int:
    moving = {1: check * 7919 % 10**8, 9: check // 2, 194: 30 + check % 7, 190: 30 + check % 7}
    return moving.get(number, check * 10**6 if number >= 240 else (number + disk) % 3)


def attrlog(work: Path, disks: int = 5000) -> None:
    """A year at smartd's default of a check each half hour. The names link to 20 files."""
    for folder in ("logs", "some"):
        (work / folder).mkdir(parents=True)
    for disk in range(20):
        with (work / f"{disk}.log").open("w") as file:
            for check in range(365 * CHECKS_A_DAY):
                at = datetime.fromtimestamp((TODAY - 365) * DAY + check * 1800, UTC)
                fields = "".join(f"\t{n};100;{raw(n, disk, check)};" for n in LOGGED)
                file.write(f"{at:%Y-%m-%d %H:%M:%S};{fields}\n")
    for disk in range(disks):
        for folder in ("logs", "some") if disk < BASELINE_LOGS else ("logs",):
            name = f"attrlog.ST20000NM007D_3DJ103-ZX{disk:06}.ata.csv"
            os.link(work / f"{disk % 20}.log", work / folder / name)
    timed("healthcheck", *HEALTHCHECK, "--home", work / "home", "import", work / "logs")
    timed("plain", *plainly("plain_attrlog", work), scale=max(1, disks / BASELINE_LOGS))


def plain_table(work: Path) -> sqlite3.Connection:
    db = sqlite3.connect(work / "plain.db")
    db.execute("CREATE TABLE readings (day, disk, data, PRIMARY KEY (day, disk))")
    return db


def plain_attrlog(work: Path) -> None:
    """Each day's last values, and its peak temperature and pending count."""
    with plain_table(work) as db:
        for path in (work / "some").iterdir():
            days: dict[str, dict[str, int]] = defaultdict(dict)
            for line in path.read_text().splitlines():
                cells = line.replace("\t", "").split(";")
                day = days[line[:10]]
                day.update(zip(cells[1::3], map(int, cells[3::3]), strict=False))
                day["hottest"] = max(day.get("hottest", 0), day["194"] & 255)
                day["most_pending"] = max(day.get("most_pending", 0), day["197"])
            rows = ((day, path.name, json.dumps(values)) for day, values in days.items())
            db.executemany("INSERT INTO readings VALUES (?, ?, ?)", rows)


def prometheus(work: Path, disks: int = 5000) -> None:
    """90 days, with 34 series a disk and one scrape a day."""
    from healthcheck.clock import to_date
    from tests.sources.prometheus import backfill, exported, serving

    work.mkdir(parents=True)
    for first in range(0, disks, 500):
        backfill(
            work,
            (
                (
                    f"host{disk // DISKS_A_HOST}:9633",
                    (TODAY - 89 + day) * DAY - 60,
                    exported(
                        f"sd{disk % DISKS_A_HOST}",
                        f"ZX{disk:06}",
                        24 * day + 1,
                        [(n, name, raw(n, disk, CHECKS_A_DAY * day)) for n, name in NAMES.items()],
                    ),
                )
                for disk in range(first, min(first + 500, disks))
                for day in range(90)
            ),
        )
    with serving(work) as url:
        days = "--from", to_date(TODAY - 90), "--to", to_date(TODAY - 1)
        timed("healthcheck", *HEALTHCHECK, "--home", work / "home", "import", url, *days)
        timed("plain", *plainly("plain_prometheus", work, url))


def plain_prometheus(work: Path, url: str) -> None:
    """One query a host, joined by device and day, with nothing decoded."""

    def ask(path: str, **parameters: object) -> dict:
        with urllib.request.urlopen(
            f"{url}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        ) as reply:
            return json.load(reply)["data"]

    span = {"start": (TODAY - 89) * DAY - 1, "end": TODAY * DAY - 1, "step": DAY}
    with plain_table(work) as db:
        for instance in ask("label/instance/values"):
            query = f'{{__name__=~"smartctl_.*",instance="{instance}"}}'
            found: dict[tuple[int, str], dict] = defaultdict(dict)
            for series in ask("query_range", query=query, **span)["result"]:
                labels = series["metric"]
                name = labels.get("attribute_id", labels["__name__"])
                name += labels.get("attribute_value_type", "")
                for at, value in series["values"]:
                    found[at // DAY, labels["device"]][name] = labels.get("serial_number") or float(
                        value
                    )
            rows = ((day, v["smartctl_device"], json.dumps(v)) for (day, _), v in found.items())
            db.executemany("INSERT INTO readings VALUES (?, ?, ?)", rows)


def redfish(work: Path, hosts: int = 80) -> None:
    """Each host has 24 drives in one volume, and takes 300 ms over each request."""
    from healthcheck.home import Home
    from tests.collect.standin import configure
    from tests.sources.processor import Processor, drive, server

    work.mkdir(parents=True)
    processors = [
        Processor(
            server([drive(f"Z{host:04}{bay:03}", bay) for bay in range(24)], "RAID6", range(24)),
            0.3,
        )
        for host in range(hosts)
    ]
    configure(Home(work / "home"), *(p.array(f"a{n}", work) for n, p in enumerate(processors)))
    timed("healthcheck", *HEALTHCHECK, "--home", work / "home", "collect")
    timed("plain", *plainly("plain_redfish", work, *(p.url for p in processors)))


def plain_redfish(work: Path, *urls: str) -> None:
    """As many hosts at once as `collect` takes, and each one's links in turn."""
    context = ssl.create_default_context(cafile=work / "ca.pem")
    login = {"Authorization": "Basic " + base64.b64encode(b"monitor:pass word").decode()}

    def walk(url: str) -> list[tuple[int, str, str]]:
        def get(link: dict) -> dict:
            request = urllib.request.Request(url + link["@odata.id"], headers=login)
            with urllib.request.urlopen(request, context=context) as reply:
                return json.load(reply)

        rows = []
        for system in map(get, get({"@odata.id": "/redfish/v1/Systems"})["Members"]):
            for storage in map(get, get(system["Storage"])["Members"]):
                for link in storage["Drives"] + get(storage["Volumes"])["Members"]:
                    rows.append((TODAY, url + link["@odata.id"], json.dumps(get(link))))
        return rows

    with ThreadPoolExecutor(16) as pool, plain_table(work) as db:
        for rows in pool.map(walk, urls):
            db.executemany("INSERT INTO readings VALUES (?, ?, ?)", rows)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    globals()[sys.argv[1]](Path(sys.argv[2]), *(int(w) if w.isdigit() else w for w in sys.argv[3:]))

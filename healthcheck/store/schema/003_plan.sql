-- One scoring of the fleet. The fingerprint covers the data and settings that it saw.
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    day INTEGER NOT NULL,
    fingerprint TEXT NOT NULL UNIQUE,
    card TEXT NOT NULL
) STRICT;

CREATE TABLE scores (
    run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    disk_id INTEGER NOT NULL REFERENCES disks,
    method TEXT NOT NULL,
    risk REAL,
    tier TEXT,
    finding TEXT,
    assumed_risk REAL,
    wear_out_day INTEGER,
    reason TEXT,
    PRIMARY KEY (run_id, disk_id)
) STRICT, WITHOUT ROWID;

-- An issued week, keyed by its Monday.
CREATE TABLE weeks (
    monday INTEGER PRIMARY KEY,
    day INTEGER NOT NULL,
    issued_at INTEGER NOT NULL,
    run_id INTEGER NOT NULL REFERENCES runs,
    verdict TEXT NOT NULL,
    expected_failures REAL NOT NULL,
    hashes TEXT NOT NULL
) STRICT;

-- What each issued week said of a disk. With events, this is the ledger.
CREATE TABLE advice (
    monday INTEGER NOT NULL REFERENCES weeks,
    disk_id INTEGER NOT NULL REFERENCES disks,
    list TEXT NOT NULL CHECK (list IN ('work', 'backlog', 'deferred', 'watch')),
    finding TEXT NOT NULL,
    risk REAL,
    PRIMARY KEY (monday, disk_id)
) STRICT, WITHOUT ROWID;

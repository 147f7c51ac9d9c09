-- A day is a count of UTC days since 1970-01-01. A time ("at") is Unix seconds.

CREATE TABLE facts (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE disks (
    id INTEGER PRIMARY KEY,
    serial_key TEXT NOT NULL,
    model_key TEXT NOT NULL,
    serial TEXT NOT NULL,
    model TEXT NOT NULL,
    protocol TEXT NOT NULL CHECK (protocol IN ('ATA', 'SAS', 'NVMe')),
    medium TEXT CHECK (medium IN ('hdd', 'ssd')),
    wwn TEXT,
    capacity_bytes INTEGER,
    firmware TEXT,
    firmware_at INTEGER,
    first_day INTEGER,
    last_day INTEGER
) STRICT;
CREATE INDEX disks_by_serial ON disks (serial_key, model_key);

-- The id is a hash of the rest, so it is the same in every home.
CREATE TABLE places (
    id INTEGER PRIMARY KEY,
    origin TEXT NOT NULL CHECK (origin IN ('poll', 'export', 'report', 'history')),
    array TEXT,
    host TEXT,
    site TEXT,
    enclosure TEXT,
    slot TEXT,
    slot_source TEXT
) STRICT;

-- Every day that has readings. The revision rises whenever they change.
CREATE TABLE days (
    day INTEGER PRIMARY KEY,
    revision INTEGER NOT NULL
) STRICT;

-- Each disk and place named here is also in `changes`, whose foreign keys cost far less to check.
CREATE TABLE readings (
    day INTEGER NOT NULL,
    disk_id INTEGER NOT NULL,
    at INTEGER NOT NULL,
    place_id INTEGER NOT NULL,
    verdict INTEGER,
    reallocated INTEGER,
    pending INTEGER,
    uncorrectable INTEGER,
    offline_uncorrectable INTEGER,
    command_timeouts INTEGER,
    crc_errors INTEGER,
    spin_retries INTEGER,
    end_to_end_errors INTEGER,
    self_test_failures INTEGER,
    wear_percent INTEGER,
    spare_percent INTEGER,
    spare_threshold INTEGER,
    critical_warning INTEGER,
    power_on_hours INTEGER,
    temperature_c INTEGER,
    power_cycles INTEGER,
    load_cycles INTEGER,
    bytes_read INTEGER,
    bytes_written INTEGER,
    pending_peak INTEGER,
    temperature_peak INTEGER,
    flags TEXT,
    field_times TEXT,
    PRIMARY KEY (day, disk_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE attributes (
    day INTEGER NOT NULL,
    disk_id INTEGER NOT NULL,
    attributes TEXT NOT NULL,
    PRIMARY KEY (day, disk_id)
) STRICT, WITHOUT ROWID;

-- A reading is copied here if it differs from the day before, or if that day has none.
CREATE TABLE changes (
    disk_id INTEGER NOT NULL REFERENCES disks,
    day INTEGER NOT NULL,
    place_id INTEGER NOT NULL REFERENCES places,
    verdict INTEGER,
    reallocated INTEGER,
    pending INTEGER,
    uncorrectable INTEGER,
    offline_uncorrectable INTEGER,
    command_timeouts INTEGER,
    crc_errors INTEGER,
    spin_retries INTEGER,
    end_to_end_errors INTEGER,
    self_test_failures INTEGER,
    wear_percent INTEGER,
    spare_percent INTEGER,
    spare_threshold INTEGER,
    critical_warning INTEGER,
    PRIMARY KEY (day, disk_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX changes_by_disk ON changes (disk_id, day);

-- What became of a disk. A mistaken entry is voided, never deleted.
CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    disk_id INTEGER NOT NULL REFERENCES disks,
    kind TEXT NOT NULL CHECK (kind IN ('failed', 'replaced', 'retired', 'deferred')),
    day INTEGER NOT NULL,
    source TEXT NOT NULL CHECK (source IN ('drive', 'raid', 'history', 'operator', 'ticket')),
    reason TEXT,
    until_day INTEGER,
    counters TEXT,
    actor TEXT,
    recorded_at INTEGER,
    voided_at INTEGER,
    voided_by TEXT
) STRICT;
CREATE INDEX events_by_disk ON events (disk_id, kind, source, day);

CREATE TABLE inventory (
    serial_key TEXT NOT NULL,
    day INTEGER NOT NULL,
    array TEXT,
    site TEXT,
    rack TEXT,
    enclosure TEXT,
    slot TEXT,
    raid_group TEXT,
    raid_level TEXT,
    warranty_end INTEGER,
    PRIMARY KEY (serial_key, day)
) STRICT, WITHOUT ROWID;

CREATE VIEW failures AS
SELECT disk_id, min(day) AS day, source FROM events
WHERE kind = 'failed' AND voided_at IS NULL GROUP BY disk_id;

CREATE VIEW daily AS
SELECT date(r.day * 86400, 'unixepoch') AS date, d.serial, d.model, p.array, p.enclosure, p.slot, r.*
FROM days CROSS JOIN readings r USING (day)
JOIN disks d ON d.id = r.disk_id JOIN places p ON p.id = r.place_id;

CREATE VIEW placements AS
SELECT d.serial, c.disk_id, date(c.day * 86400, 'unixepoch') AS since,
       p.origin, p.array, p.host, p.site, p.enclosure, p.slot, p.slot_source
FROM (
    SELECT disk_id, day, place_id, lag(place_id) OVER (PARTITION BY disk_id ORDER BY day) AS before
    FROM changes
) c JOIN disks d ON d.id = c.disk_id JOIN places p ON p.id = c.place_id
WHERE c.place_id IS NOT c.before;

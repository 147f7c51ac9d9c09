-- Every attempt to read a host. 'ok' means that the whole reply arrived, so a disk that it does
-- not mention is gone.
CREATE TABLE polls (
    id INTEGER PRIMARY KEY,
    array TEXT NOT NULL,
    host TEXT NOT NULL,
    at INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    detail TEXT,
    disks_read INTEGER NOT NULL,
    UNIQUE (array, host, at)
) STRICT;

-- Each device of a poll that gave no reading, with the disk last known at its address.
CREATE TABLE probes (
    poll_id INTEGER NOT NULL REFERENCES polls ON DELETE CASCADE,
    address TEXT NOT NULL,
    disk_id INTEGER REFERENCES disks,
    outcome TEXT NOT NULL,
    detail TEXT,
    PRIMARY KEY (poll_id, address)
) STRICT, WITHOUT ROWID;

-- A JSON list of RAID groups, kept once however many polls see it.
CREATE TABLE layouts (
    id INTEGER PRIMARY KEY,
    groups TEXT NOT NULL
) STRICT;

-- What one RAID layer of one host said. No layout means that it could not be understood.
CREATE TABLE raid_states (
    array TEXT NOT NULL,
    host TEXT NOT NULL,
    layer TEXT NOT NULL,
    at INTEGER NOT NULL,
    layout_id INTEGER REFERENCES layouts,
    PRIMARY KEY (array, host, layer, at)
) STRICT, WITHOUT ROWID;

-- The disk last read at each address. `mark` is its identity in sysfs, which is known without
-- waking it. The enclosure and slot are this host's own claim, and `locate` is blank if disputed.
CREATE TABLE paths (
    array TEXT NOT NULL,
    host TEXT NOT NULL,
    address TEXT NOT NULL,
    device TEXT NOT NULL,
    type TEXT NOT NULL,
    disk_id INTEGER NOT NULL REFERENCES disks,
    mark TEXT NOT NULL,
    at INTEGER NOT NULL,
    slot_source TEXT,
    enclosure TEXT,
    slot TEXT,
    locate TEXT,
    PRIMARY KEY (array, host, address)
) STRICT, WITHOUT ROWID;
CREATE INDEX paths_by_disk ON paths (disk_id);

-- What did not add up in each host's latest poll.
CREATE TABLE conflicts (
    array TEXT NOT NULL,
    host TEXT NOT NULL,
    sentence TEXT NOT NULL,
    PRIMARY KEY (array, host, sentence)
) STRICT, WITHOUT ROWID;

-- smartctl's own output, in zlib: a disk's latest, and those in which `errors` (JSON) moved.
CREATE TABLE evidence (
    id INTEGER PRIMARY KEY,
    disk_id INTEGER NOT NULL REFERENCES disks,
    at INTEGER NOT NULL,
    moved INTEGER NOT NULL,
    errors TEXT NOT NULL,
    output BLOB NOT NULL,
    UNIQUE (disk_id, at)
) STRICT;

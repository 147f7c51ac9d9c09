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

-- Each answer of `healthcheck check`.
CREATE TABLE checks (
    disk_id INTEGER NOT NULL REFERENCES disks,
    at INTEGER NOT NULL,
    answer TEXT NOT NULL CHECK (answer IN ('safe', 'wait', 'unchecked')),
    actor TEXT NOT NULL,
    PRIMARY KEY (disk_id, at)
) STRICT, WITHOUT ROWID;

-- Format 4: a room on several machines.

-- At the home: the last deed that was taken from each guest.
CREATE TABLE receipts (machine TEXT PRIMARY KEY, deed INTEGER NOT NULL) STRICT;

-- The rest is a guest's. This has one row for as long as the folder is one.
CREATE TABLE visit (
    is_complete INTEGER NOT NULL -- all of the home's files have arrived once
) STRICT;

-- What was done here, until the home has confirmed it.
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path BLOB NOT NULL,
    new_path BLOB, -- of a rename
    file INTEGER, -- of a save
    deed BLOB NOT NULL -- postcard Deed
) STRICT;
CREATE INDEX outbox_by_path ON outbox (path);
CREATE INDEX outbox_by_new_path ON outbox (new_path) WHERE new_path NOT NULL;

-- The mode that a file has at the home, once the outbox is delivered.
CREATE TABLE shared_modes (file INTEGER PRIMARY KEY, mode INTEGER NOT NULL) STRICT;

-- The files whose last save the home has not taken. Nothing from there replaces them.
CREATE TABLE refusals (file INTEGER PRIMARY KEY, reason TEXT NOT NULL) STRICT;

-- A change of the home's after which the file there was this version.
ALTER TABLE versions ADD COLUMN at_home INTEGER;

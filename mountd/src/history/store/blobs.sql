-- Format 3. A long `entry` or `blob` of a version is cut into chunks, which the versions of one file
-- share, and its column in `versions` is empty. What earlier formats stored whole stays there.

CREATE TABLE chunks (
    id INTEGER PRIMARY KEY,
    file INTEGER NOT NULL,
    hash BLOB NOT NULL, -- BLAKE3 of the bytes
    bytes BLOB NOT NULL,
    UNIQUE (file, hash)
) STRICT;

CREATE TABLE chunk_lists (
    file INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    part INTEGER NOT NULL, -- 0 for its entry, 1 for its blob
    chunks BLOB NOT NULL, -- postcard Vec<i64>: their ids, in order
    PRIMARY KEY (file, revision, part)
) STRICT;

-- The files whose uncommitted edits were dropped to keep the limit, until the user has been told.
CREATE TABLE evictions (
    file INTEGER PRIMARY KEY
) STRICT;

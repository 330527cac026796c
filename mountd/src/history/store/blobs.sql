-- Format 3. A long version that is no text is cut into chunks, which the versions of one file share.
-- Its `blob` in `versions` is null. Earlier formats stored every such version there, and those stay.

CREATE TABLE chunks (
    id INTEGER PRIMARY KEY,
    file INTEGER NOT NULL,
    hash BLOB NOT NULL, -- BLAKE3 of the bytes
    bytes BLOB NOT NULL,
    UNIQUE (file, hash)
) STRICT;

CREATE TABLE chunked_versions (
    file INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    chunks BLOB NOT NULL, -- postcard Vec<i64>: their ids, in order
    PRIMARY KEY (file, revision)
) STRICT;

-- The files whose uncommitted edits were dropped to keep the limit, until the user has been told.
CREATE TABLE evictions (
    file INTEGER PRIMARY KEY
) STRICT;

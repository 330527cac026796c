-- Format 3.

-- What each commit by agent took: all saves of that agent up to that change.
CREATE TABLE commits (
    id INTEGER PRIMARY KEY,
    hash TEXT NOT NULL,
    branch TEXT, -- null for a commit on HEAD
    agent INTEGER NOT NULL,
    change INTEGER NOT NULL
) STRICT;

-- Who last made the file at a path executable, or no longer so.
CREATE TABLE mode_changes (
    path BLOB PRIMARY KEY,
    agent INTEGER NOT NULL,
    is_executable INTEGER NOT NULL
) STRICT;

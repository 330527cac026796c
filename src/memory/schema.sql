-- Format 1 of memory.db, which all of a user's projects share. Times are seconds since 1970.

CREATE TABLE rooms (
    room TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    opened INTEGER NOT NULL,
    listing TEXT NOT NULL, -- JSON of a Remembered
    episode TEXT -- JSON of an Episode, once the room is closed
) STRICT;

CREATE VIRTUAL TABLE episodes USING fts5 (room UNINDEXED, goal, story, tokenize = 'porter unicode61');

-- The providers that have run out of quota.
CREATE TABLE capacity (
    provider TEXT PRIMARY KEY,
    until INTEGER NOT NULL
) STRICT;

-- One row for each launch by a fleet. No prompt and no reply is stored.
CREATE TABLE usage (
    room TEXT NOT NULL,
    task TEXT NOT NULL,
    model TEXT NOT NULL,
    time INTEGER NOT NULL,
    seconds INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL
) STRICT;

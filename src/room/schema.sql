-- Format 1 of room.db. Paths are written as in JSON.

CREATE TABLE events (
    seq INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    agent TEXT NOT NULL,
    path TEXT,
    task TEXT,
    change INTEGER NOT NULL, -- the last change in files.db that the log had taken by then
    event TEXT NOT NULL -- JSON, as `log --json` prints it
) STRICT;
CREATE INDEX events_by_kind ON events (kind, seq);
CREATE INDEX events_by_agent ON events (agent, kind, seq);
CREATE INDEX events_by_path ON events (path, kind, seq);
CREATE INDEX events_by_task ON events (task, kind, seq) WHERE task NOT NULL;
CREATE INDEX statuses ON events (agent, seq) WHERE kind = 'message' AND event ->> 'status' NOT NULL;

CREATE TABLE claims (
    id INTEGER PRIMARY KEY,
    claim TEXT NOT NULL -- JSON
) STRICT;

-- The last events that an agent's news, and the summaries of `room_read`, have dealt with.
CREATE TABLE cursors (
    agent TEXT PRIMARY KEY,
    told INTEGER NOT NULL,
    read INTEGER NOT NULL
) STRICT;

PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE events (
    seq INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    agent TEXT NOT NULL,
    path TEXT,
    task TEXT,
    change INTEGER NOT NULL, -- the last change in files.db that the log had taken by then
    event TEXT NOT NULL -- JSON, as `log --json` prints it
) STRICT;
INSERT INTO events VALUES(1,'join','bob',NULL,NULL,0,'{"seq":1,"time":"2026-12-31T02:37:54.61089154Z","agent":"bob","kind":"join"}');
INSERT INTO events VALUES(2,'write','bob','a.txt',NULL,1,'{"seq":2,"time":"2026-12-31T02:37:54.618584975Z","agent":"bob","path":"a.txt","kind":"write"}');
INSERT INTO events VALUES(3,'violation','bob','a.txt',NULL,1,'{"seq":3,"time":"2026-12-31T02:37:54.618584975Z","agent":"bob","path":"a.txt","kind":"violation","holder":null}');
INSERT INTO events VALUES(4,'leave','bob',NULL,NULL,1,'{"seq":4,"time":"2026-12-31T02:37:54.622151345Z","agent":"bob","kind":"leave"}');
INSERT INTO events VALUES(5,'join','bob',NULL,NULL,1,'{"seq":5,"time":"2026-12-31T02:37:55.723506113Z","agent":"bob","kind":"join"}');
INSERT INTO events VALUES(6,'write','bob','a.txt',NULL,2,'{"seq":6,"time":"2026-12-31T02:37:55.727246505Z","agent":"bob","path":"a.txt","kind":"write"}');
INSERT INTO events VALUES(7,'violation','bob','a.txt',NULL,2,'{"seq":7,"time":"2026-12-31T02:37:55.727246505Z","agent":"bob","path":"a.txt","kind":"violation","holder":null}');
INSERT INTO events VALUES(8,'leave','bob',NULL,NULL,2,'{"seq":8,"time":"2026-12-31T02:37:55.728703153Z","agent":"bob","kind":"leave"}');
CREATE TABLE IF NOT EXISTS "first_claims" (
    id INTEGER PRIMARY KEY,
    claim TEXT NOT NULL -- JSON
) STRICT;
CREATE TABLE cursors (
    agent TEXT PRIMARY KEY,
    told INTEGER NOT NULL,
    read INTEGER NOT NULL
) STRICT;
CREATE TABLE first_claims_at (
    seq INTEGER NOT NULL -- the last event of format 1
) STRICT;
INSERT INTO first_claims_at VALUES(0);
CREATE TABLE repaired (
    seq INTEGER PRIMARY KEY
) STRICT;
CREATE TABLE guards (
    agent TEXT PRIMARY KEY,
    is_on INTEGER NOT NULL
) STRICT;
CREATE INDEX events_by_kind ON events (kind, seq);
CREATE INDEX events_by_agent ON events (agent, kind, seq);
CREATE INDEX events_by_path ON events (path, kind, seq);
CREATE INDEX events_by_task ON events (task, kind, seq) WHERE task NOT NULL;
CREATE INDEX statuses ON events (agent, seq) WHERE kind = 'message' AND event ->> 'status' NOT NULL;
COMMIT;
PRAGMA user_version = 3;

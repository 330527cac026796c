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
INSERT INTO events VALUES(1,'join','bob',NULL,NULL,0,'{"seq":1,"time":"2026-12-27T11:47:04.088319798Z","agent":"bob","kind":"join"}');
INSERT INTO events VALUES(2,'leave','bob',NULL,NULL,0,'{"seq":2,"time":"2026-12-27T11:47:04.128447589Z","agent":"bob","kind":"leave"}');
INSERT INTO events VALUES(3,'join','alice',NULL,NULL,0,'{"seq":3,"time":"2026-12-27T11:47:04.156183044Z","agent":"alice","kind":"join"}');
INSERT INTO events VALUES(4,'write','alice','a.txt',NULL,1,'{"seq":4,"time":"2026-12-27T11:47:04.172908398Z","agent":"alice","path":"a.txt","kind":"write"}');
INSERT INTO events VALUES(5,'violation','alice','a.txt',NULL,1,'{"seq":5,"time":"2026-12-27T11:47:04.172908398Z","agent":"alice","path":"a.txt","kind":"violation","holder":null}');
INSERT INTO events VALUES(6,'write','alice','long.bin',NULL,2,'{"seq":6,"time":"2026-12-27T11:47:04.188035662Z","agent":"alice","path":"long.bin","kind":"write"}');
INSERT INTO events VALUES(7,'violation','alice','long.bin',NULL,2,'{"seq":7,"time":"2026-12-27T11:47:04.188035662Z","agent":"alice","path":"long.bin","kind":"violation","holder":null}');
INSERT INTO events VALUES(8,'write','alice','long.txt',NULL,3,'{"seq":8,"time":"2026-12-27T11:47:04.262726203Z","agent":"alice","path":"long.txt","kind":"write"}');
INSERT INTO events VALUES(9,'violation','alice','long.txt',NULL,3,'{"seq":9,"time":"2026-12-27T11:47:04.262726203Z","agent":"alice","path":"long.txt","kind":"violation","holder":null}');
INSERT INTO events VALUES(10,'leave','alice',NULL,NULL,3,'{"seq":10,"time":"2026-12-27T11:47:04.324555649Z","agent":"alice","kind":"leave"}');
INSERT INTO events VALUES(11,'join','bob',NULL,NULL,3,'{"seq":11,"time":"2026-12-27T11:47:04.356827241Z","agent":"bob","kind":"join"}');
INSERT INTO events VALUES(12,'write','bob','a.txt',NULL,4,'{"seq":12,"time":"2026-12-27T11:47:04.368607222Z","agent":"bob","path":"a.txt","kind":"write"}');
INSERT INTO events VALUES(13,'merge','bob','a.txt',NULL,4,'{"seq":13,"time":"2026-12-27T11:47:04.368607222Z","agent":"bob","path":"a.txt","kind":"merge","with":["alice"]}');
INSERT INTO events VALUES(14,'violation','bob','a.txt',NULL,4,'{"seq":14,"time":"2026-12-27T11:47:04.368607222Z","agent":"bob","path":"a.txt","kind":"violation","holder":null}');
INSERT INTO events VALUES(15,'write','bob','long.bin',NULL,5,'{"seq":15,"time":"2026-12-27T11:47:04.376393681Z","agent":"bob","path":"long.bin","kind":"write"}');
INSERT INTO events VALUES(16,'overwrite','bob','long.bin',NULL,5,'{"seq":16,"time":"2026-12-27T11:47:04.376393681Z","agent":"bob","path":"long.bin","kind":"overwrite","author":"alice","restore":"agentroom restore --undo 15 long.bin"}');
INSERT INTO events VALUES(17,'violation','bob','long.bin',NULL,5,'{"seq":17,"time":"2026-12-27T11:47:04.376393681Z","agent":"bob","path":"long.bin","kind":"violation","holder":null}');
INSERT INTO events VALUES(18,'leave','bob',NULL,NULL,5,'{"seq":18,"time":"2026-12-27T11:47:04.390870628Z","agent":"bob","kind":"leave"}');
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
PRAGMA user_version = 2;

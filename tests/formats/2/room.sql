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
INSERT INTO events VALUES(1,'join','bob',NULL,NULL,0,'{"seq":1,"time":"2026-12-25T19:57:27.351779077Z","agent":"bob","kind":"join"}');
INSERT INTO events VALUES(2,'leave','bob',NULL,NULL,0,'{"seq":2,"time":"2026-12-25T19:57:27.367191241Z","agent":"bob","kind":"leave"}');
INSERT INTO events VALUES(3,'join','alice',NULL,NULL,0,'{"seq":3,"time":"2026-12-25T19:57:27.374597727Z","agent":"alice","kind":"join"}');
INSERT INTO events VALUES(4,'write','alice','swept.txt',NULL,1,'{"seq":4,"time":"2026-12-25T19:57:27.378459238Z","agent":"alice","path":"swept.txt","kind":"write"}');
INSERT INTO events VALUES(5,'violation','alice','swept.txt',NULL,1,'{"seq":5,"time":"2026-12-25T19:57:27.378459238Z","agent":"alice","path":"swept.txt","kind":"violation","holder":null}');
INSERT INTO events VALUES(6,'leave','alice',NULL,NULL,1,'{"seq":6,"time":"2026-12-25T19:57:27.386775934Z","agent":"alice","kind":"leave"}');
INSERT INTO events VALUES(7,'join','alice',NULL,NULL,1,'{"seq":7,"time":"2026-12-25T19:57:27.39194483Z","agent":"alice","kind":"join"}');
INSERT INTO events VALUES(8,'write','alice','swept.txt',NULL,2,'{"seq":8,"time":"2026-12-25T19:57:27.395263955Z","agent":"alice","path":"swept.txt","kind":"write"}');
INSERT INTO events VALUES(9,'violation','alice','swept.txt',NULL,2,'{"seq":9,"time":"2026-12-25T19:57:27.395263955Z","agent":"alice","path":"swept.txt","kind":"violation","holder":null}');
INSERT INTO events VALUES(10,'leave','alice',NULL,NULL,2,'{"seq":10,"time":"2026-12-25T19:57:27.399545812Z","agent":"alice","kind":"leave"}');
CREATE TABLE claims (
    id INTEGER PRIMARY KEY,
    claim TEXT NOT NULL -- JSON
) STRICT;
CREATE TABLE cursors (
    agent TEXT PRIMARY KEY,
    told INTEGER NOT NULL,
    read INTEGER NOT NULL
) STRICT;
CREATE INDEX events_by_kind ON events (kind, seq);
CREATE INDEX events_by_agent ON events (agent, kind, seq);
CREATE INDEX events_by_path ON events (path, kind, seq);
CREATE INDEX events_by_task ON events (task, kind, seq) WHERE task NOT NULL;
CREATE INDEX statuses ON events (agent, seq) WHERE kind = 'message' AND event ->> 'status' NOT NULL;
COMMIT;
PRAGMA user_version = 1;

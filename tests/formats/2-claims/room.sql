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
INSERT INTO events VALUES(1,'claim','user','src/a.ts',NULL,0,'{"seq":1,"time":"2026-12-27T10:46:47.476128195Z","agent":"user","path":"src/a.ts","kind":"claim","note":"first note"}');
INSERT INTO events VALUES(2,'claim','user','src/a.ts',NULL,0,'{"seq":2,"time":"2026-12-27T10:46:47.483257354Z","agent":"user","path":"src/a.ts","kind":"claim","note":"second note"}');
INSERT INTO events VALUES(3,'claim','user','v1.0',NULL,0,'{"seq":3,"time":"2026-12-27T10:46:47.496231599Z","agent":"user","path":"v1.0","kind":"claim","note":null}');
INSERT INTO events VALUES(4,'claim','user','Makefile',NULL,0,'{"seq":4,"time":"2026-12-27T10:46:47.496233192Z","agent":"user","path":"Makefile","kind":"claim","note":null}');
INSERT INTO events VALUES(5,'claim','user','docs/*.md',NULL,0,'{"seq":5,"time":"2026-12-27T10:46:47.496233974Z","agent":"user","path":"docs/*.md","kind":"claim","note":null}');
INSERT INTO events VALUES(6,'claim','user','gone.txt',NULL,0,'{"seq":6,"time":"2026-12-27T10:46:47.496234495Z","agent":"user","path":"gone.txt","kind":"claim","note":null}');
INSERT INTO events VALUES(7,'release','user','gone.txt',NULL,0,'{"seq":7,"time":"2026-12-27T10:46:47.500678139Z","agent":"user","path":"gone.txt","kind":"release","reason":"released"}');
INSERT INTO events VALUES(8,'rename','user','src',NULL,1,'{"seq":8,"time":"2026-12-27T10:46:47.503711685Z","agent":"user","path":"src","kind":"rename","to":"lib"}');
INSERT INTO events VALUES(9,'violation','user','src',NULL,1,'{"seq":9,"time":"2026-12-27T10:46:47.503711685Z","agent":"user","path":"src","kind":"violation","holder":null}');
INSERT INTO events VALUES(10,'rename','user','v1.0',NULL,2,'{"seq":10,"time":"2026-12-27T10:46:47.506486377Z","agent":"user","path":"v1.0","kind":"rename","to":"v2.0"}');
INSERT INTO events VALUES(11,'room_open','user',NULL,NULL,2,'{"seq":11,"time":"2026-12-27T10:46:47.510607517Z","agent":"user","kind":"room_open","room":"9f0d0c6e25","goal":"Work"}');
INSERT INTO events VALUES(12,'task_post','user',NULL,'t1',2,'{"seq":12,"time":"2026-12-27T10:46:47.510616154Z","agent":"user","task":"t1","kind":"task_post","spec":{"title":"Work","description":"","kind":null,"depends_on":[],"paths":[{"path":"api","is_folder":null}],"contracts":[],"gate":null,"gate_seconds":null}}');
INSERT INTO events VALUES(13,'claim','carol','api',NULL,2,'{"seq":13,"time":"2026-12-27T10:46:47.608272895Z","agent":"carol","path":"api","kind":"claim","note":"task t1"}');
INSERT INTO events VALUES(14,'task_claim','user',NULL,'t1',2,'{"seq":14,"time":"2026-12-27T10:46:47.608242879Z","agent":"user","task":"t1","kind":"task_claim","owner":"carol","model":"carol","base":null}');
CREATE TABLE claims (
    id INTEGER PRIMARY KEY,
    claim TEXT NOT NULL -- JSON
) STRICT;
INSERT INTO claims VALUES(1,'{"holder":"user","path":"lib/a.ts","is_folder":false,"note":"second note","since":"2026-12-27T10:46:47.476128195Z"}');
INSERT INTO claims VALUES(2,'{"holder":"user","path":"v2.0","is_folder":true,"note":null,"since":"2026-12-27T10:46:47.496231599Z"}');
INSERT INTO claims VALUES(3,'{"holder":"user","path":"Makefile","is_folder":false,"note":null,"since":"2026-12-27T10:46:47.496233192Z"}');
INSERT INTO claims VALUES(4,'{"holder":"user","path":"docs/*.md","is_folder":null,"note":null,"since":"2026-12-27T10:46:47.496233974Z"}');
INSERT INTO claims VALUES(5,'{"holder":"carol","path":"api","is_folder":null,"note":"task t1","since":"2026-12-27T10:46:47.608272895Z"}');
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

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
INSERT INTO events VALUES(1,'write','user','old.txt',NULL,1,'{"seq":1,"time":"2026-12-25T16:22:55.910226048Z","agent":"user","path":"old.txt","kind":"write"}');
INSERT INTO events VALUES(2,'violation','user','old.txt',NULL,1,'{"seq":2,"time":"2026-12-25T16:22:55.910226048Z","agent":"user","path":"old.txt","kind":"violation","holder":null}');
INSERT INTO events VALUES(3,'join','bob',NULL,NULL,1,'{"seq":3,"time":"2026-12-25T16:22:55.927750094Z","agent":"bob","kind":"join"}');
INSERT INTO events VALUES(4,'leave','bob',NULL,NULL,1,'{"seq":4,"time":"2026-12-25T16:22:55.94257726Z","agent":"bob","kind":"leave"}');
INSERT INTO events VALUES(5,'join','alice',NULL,NULL,1,'{"seq":5,"time":"2026-12-25T16:22:55.948288816Z","agent":"alice","kind":"join"}');
INSERT INTO events VALUES(6,'write','alice','a.txt',NULL,2,'{"seq":6,"time":"2026-12-25T16:22:55.954088958Z","agent":"alice","path":"a.txt","kind":"write"}');
INSERT INTO events VALUES(7,'violation','alice','a.txt',NULL,2,'{"seq":7,"time":"2026-12-25T16:22:55.954088958Z","agent":"alice","path":"a.txt","kind":"violation","holder":null}');
INSERT INTO events VALUES(8,'leave','alice',NULL,NULL,2,'{"seq":8,"time":"2026-12-25T16:22:55.962443904Z","agent":"alice","kind":"leave"}');
INSERT INTO events VALUES(9,'join','bob',NULL,NULL,2,'{"seq":9,"time":"2026-12-25T16:22:55.968164687Z","agent":"bob","kind":"join"}');
INSERT INTO events VALUES(10,'write','bob','a.txt',NULL,3,'{"seq":10,"time":"2026-12-25T16:22:55.971839098Z","agent":"bob","path":"a.txt","kind":"write"}');
INSERT INTO events VALUES(11,'merge','bob','a.txt',NULL,3,'{"seq":11,"time":"2026-12-25T16:22:55.971839098Z","agent":"bob","path":"a.txt","kind":"merge","with":["alice"]}');
INSERT INTO events VALUES(12,'violation','bob','a.txt',NULL,3,'{"seq":12,"time":"2026-12-25T16:22:55.971839098Z","agent":"bob","path":"a.txt","kind":"violation","holder":null}');
INSERT INTO events VALUES(13,'write','bob','b.bin',NULL,4,'{"seq":13,"time":"2026-12-25T16:22:55.975685741Z","agent":"bob","path":"b.bin","kind":"write"}');
INSERT INTO events VALUES(14,'violation','bob','b.bin',NULL,4,'{"seq":14,"time":"2026-12-25T16:22:55.975685741Z","agent":"bob","path":"b.bin","kind":"violation","holder":null}');
INSERT INTO events VALUES(15,'rename','bob','a.txt',NULL,5,'{"seq":15,"time":"2026-12-25T16:22:55.979098913Z","agent":"bob","path":"a.txt","kind":"rename","to":"moved.txt"}');
INSERT INTO events VALUES(16,'violation','bob','a.txt',NULL,5,'{"seq":16,"time":"2026-12-25T16:22:55.979098913Z","agent":"bob","path":"a.txt","kind":"violation","holder":null}');
INSERT INTO events VALUES(17,'leave','bob',NULL,NULL,5,'{"seq":17,"time":"2026-12-25T16:22:55.990540349Z","agent":"bob","kind":"leave"}');
INSERT INTO events VALUES(18,'message','user',NULL,NULL,5,'{"seq":18,"time":"2026-12-25T16:22:55.996866225Z","agent":"user","kind":"message","message":"hello","status":null}');
INSERT INTO events VALUES(19,'claim','user','src',NULL,5,'{"seq":19,"time":"2026-12-25T16:22:56.003209363Z","agent":"user","path":"src","kind":"claim","note":"mine"}');
INSERT INTO events VALUES(20,'room_open','user',NULL,NULL,5,'{"seq":20,"time":"2026-12-25T16:22:56.020935589Z","agent":"user","kind":"room_open","room":"e305e16b55","goal":"A stored task"}');
INSERT INTO events VALUES(21,'task_post','user',NULL,'t1',5,'{"seq":21,"time":"2026-12-25T16:22:56.020945147Z","agent":"user","task":"t1","kind":"task_post","spec":{"title":"A stored task","description":"","kind":null,"depends_on":[],"paths":[],"contracts":[],"gate":null,"gate_seconds":null}}');
CREATE TABLE claims (
    id INTEGER PRIMARY KEY,
    claim TEXT NOT NULL -- JSON
) STRICT;
INSERT INTO claims VALUES(1,'{"holder":"user","path":"src","is_folder":true,"note":"mine","since":"2026-12-25T16:22:56.003209363Z"}');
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

PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE agents (
    id INTEGER PRIMARY KEY, -- also its yrs client id
    name TEXT NOT NULL UNIQUE,
    joined INTEGER NOT NULL,
    last_present INTEGER NOT NULL
) STRICT;
INSERT INTO agents VALUES(2,'outside',0,0);
INSERT INTO agents VALUES(3,'user',1798215775908496809,1798215775908496809);
INSERT INTO agents VALUES(4,'bob',1798215775926685440,1798215775926685440);
INSERT INTO agents VALUES(5,'alice',1798215775948066269,1798215775948066269);
CREATE TABLE launches (
    pid INTEGER NOT NULL,
    started INTEGER NOT NULL,
    agent INTEGER NOT NULL,
    PRIMARY KEY (pid, started)
) STRICT;
CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    path BLOB UNIQUE, -- null once another file was renamed to it
    head INTEGER NOT NULL, -- its latest revision
    published INTEGER NOT NULL, -- the revision that was last put in the project folder
    stamp BLOB, -- postcard Stamp of the file there
    mode INTEGER -- when it was last deleted or renamed
) STRICT;
INSERT INTO files VALUES(1,X'6f6c642e747874',2,2,X'd786960504bee1f4b20df6aa8be306',NULL);
INSERT INTO files VALUES(2,X'6d6f7665642e747874',3,3,X'f488960513bee1f4b20dbef2cb9f07',33188);
INSERT INTO files VALUES(3,X'622e62696e',2,2,X'8389960504bee1f4b20d82d2c8a107',NULL);
CREATE TABLE versions (
    file INTEGER NOT NULL,
    revision INTEGER NOT NULL, -- from 1
    change INTEGER NOT NULL, -- 0 for what the file held when its history began
    time INTEGER NOT NULL,
    agent INTEGER NOT NULL,
    form INTEGER NOT NULL, -- Form
    command INTEGER, -- the same for all that one run of git or `restore` wrote, else null
    entry BLOB NOT NULL, -- postcard Entry: the yrs updates
    blob BLOB, -- the bytes of a version that is no text
    PRIMARY KEY (file, revision)
) STRICT;
INSERT INTO versions VALUES(1,2,1,1798215775910226048,0,1,NULL,X'01180201030084000102620a0100000401047465787402610a000000',NULL);
INSERT INTO versions VALUES(2,1,0,0,0,1,NULL,X'01150101000004010474657874086f6e650a74776f0a000000',NULL);
INSERT INTO versions VALUES(2,2,2,1798215775954088958,5,1,NULL,X'010f010105004400000666697273740a000000',NULL);
INSERT INTO versions VALUES(2,3,3,1798215775971839098,4,1,NULL,X'010e01010400840007056c6173740a000000',NULL);
INSERT INTO versions VALUES(3,1,0,0,0,2,NULL,X'010200000000',X'006f6e65');
INSERT INTO versions VALUES(3,2,4,1798215775975685741,4,2,NULL,X'010200000000',X'0074776f');
CREATE TABLE changes (
    number INTEGER PRIMARY KEY,
    time INTEGER NOT NULL,
    agent INTEGER NOT NULL,
    action TEXT NOT NULL, -- write, delete or rename
    file INTEGER, -- null for a folder
    path BLOB NOT NULL,
    new_path BLOB,
    findings TEXT NOT NULL -- JSON
) STRICT;
INSERT INTO changes VALUES(1,1798215775910226048,3,'write',1,X'6f6c642e747874',NULL,'{}');
INSERT INTO changes VALUES(2,1798215775954088958,5,'write',2,X'612e747874',NULL,'{}');
INSERT INTO changes VALUES(3,1798215775971839098,4,'write',2,X'612e747874',NULL,'{"merged_with":["alice"]}');
INSERT INTO changes VALUES(4,1798215775975685741,4,'write',3,X'622e62696e',NULL,'{}');
INSERT INTO changes VALUES(5,1798215775979098913,4,'rename',2,X'612e747874',X'6d6f7665642e747874','{}');
CREATE TABLE seen (
    file INTEGER NOT NULL,
    agent INTEGER NOT NULL,
    seen BLOB NOT NULL, -- postcard Seen
    PRIMARY KEY (file, agent)
) STRICT;
INSERT INTO seen VALUES(1,3,X'd296bc8891eec5f4310080a28f8a91eec5f431');
INSERT INTO seen VALUES(2,5,X'bab79aae91eec5f43100fccff9b391eec5f431');
INSERT INTO seen VALUES(2,4,X'80bce89991eec5f43101010d6f6e650a74776f0a6c6173740a02000000080400');
INSERT INTO seen VALUES(3,4,X'80bce89991eec5f43100daf9c5c891eec5f431');
CREATE TABLE intents (
    id INTEGER PRIMARY KEY, -- the time at which it was noted
    intent BLOB NOT NULL -- postcard Intent
) STRICT;
INSERT INTO intents VALUES(1798215776044250139,X'00076e65772e74787403e0a501a1b32d03ece7f38992eec5f431010118636c6f736564206265666f7265207468652063726173680a');
CREATE INDEX unpublished_files ON files (id) WHERE published <> head;
CREATE INDEX versions_by_time ON versions (file, time, revision);
CREATE INDEX versions_by_agent ON versions (file, agent, time);
CREATE INDEX changes_by_path ON changes (path);
CREATE INDEX renames ON changes (number) WHERE action = 'rename';
COMMIT;
PRAGMA user_version = 1;

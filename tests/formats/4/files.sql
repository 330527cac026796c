PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE agents (
    id INTEGER PRIMARY KEY, -- also its yrs client id
    name TEXT NOT NULL UNIQUE,
    joined INTEGER NOT NULL,
    last_present INTEGER NOT NULL
) STRICT;
INSERT INTO agents VALUES(2,'outside',0,0);
INSERT INTO agents VALUES(3,'user',1798684675736936833,1798684675736936833);
INSERT INTO agents VALUES(4,'bob',1798684674610522130,1798684674610522130);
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
INSERT INTO files VALUES(1,X'612e747874',3,3,X'8c90e904138680aeb30df284f3b305',NULL);
CREATE TABLE versions (
    file INTEGER NOT NULL,
    revision INTEGER NOT NULL, -- from 1
    change INTEGER NOT NULL, -- 0 for what the file held when its history began
    time INTEGER NOT NULL,
    agent INTEGER NOT NULL,
    form INTEGER NOT NULL, -- Form
    command INTEGER, -- the same for all that one run of git or `restore` wrote, else null
    entry BLOB NOT NULL, -- postcard Entry: the yrs updates
    blob BLOB, reason BLOB, brought INTEGER, at_home INTEGER, -- the bytes of a version that is no text
    PRIMARY KEY (file, revision)
) STRICT;
INSERT INTO versions VALUES(1,1,0,0,0,1,NULL,X'01150101000004010474657874086f6e650a74776f0a0000010000010008dfdebcd79494d9877c00',NULL,X'00010000000000000000',NULL,0);
INSERT INTO versions VALUES(1,2,1,1798684674618584975,4,1,NULL,X'010f010104008400070674687265650a000001000001080ef0e0bca69bb9bba45900',NULL,X'01010300000000000000',NULL,1);
INSERT INTO versions VALUES(1,3,2,1798684675727246505,4,1,NULL,X'010e0101040684040505666f75720a0000010000010e13e3d0dad2edd5d59b2100',NULL,X'02010300000000000000',NULL,NULL);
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
INSERT INTO changes VALUES(1,1798684674618584975,4,'write',1,X'612e747874',NULL,'{}');
INSERT INTO changes VALUES(2,1798684675727246505,4,'write',1,X'612e747874',NULL,'{}');
CREATE TABLE seen (
    file INTEGER NOT NULL,
    agent INTEGER NOT NULL,
    seen BLOB NOT NULL, -- postcard Seen
    PRIMARY KEY (file, agent)
) STRICT;
INSERT INTO seen VALUES(1,4,X'a4a0cbd1d08b9bf6310203');
CREATE TABLE intents (
    id INTEGER PRIMARY KEY, -- the time at which it was noted
    intent BLOB NOT NULL -- postcard Intent
, read INTEGER) STRICT;
CREATE TABLE command_renames (change INTEGER PRIMARY KEY, command INTEGER NOT NULL) STRICT;
CREATE TABLE chunks (
    id INTEGER PRIMARY KEY,
    file INTEGER NOT NULL,
    hash BLOB NOT NULL, -- BLAKE3 of the bytes
    bytes BLOB NOT NULL,
    UNIQUE (file, hash)
) STRICT;
CREATE TABLE chunk_lists (
    file INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    part INTEGER NOT NULL, -- 0 for its entry, 1 for its blob
    chunks BLOB NOT NULL, -- postcard Vec<i64>: their ids, in order
    PRIMARY KEY (file, revision, part)
) STRICT;
CREATE TABLE evictions (
    file INTEGER PRIMARY KEY
) STRICT;
CREATE TABLE commits (
    id INTEGER PRIMARY KEY,
    hash TEXT NOT NULL,
    branch TEXT, -- null for a commit on HEAD
    agent INTEGER NOT NULL,
    change INTEGER NOT NULL
) STRICT;
CREATE TABLE mode_changes (
    path BLOB PRIMARY KEY,
    agent INTEGER NOT NULL,
    is_executable INTEGER NOT NULL
) STRICT;
CREATE TABLE conflicts (
    id INTEGER PRIMARY KEY,
    file INTEGER NOT NULL,
    change INTEGER NOT NULL,
    is_broken INTEGER NOT NULL, -- the check of the merge found it
    place INTEGER, -- its index in that list of the change's findings, or null for the whole file
    line INTEGER NOT NULL, -- where it was last found
    moved_file INTEGER, -- the file that a rename had taken from this path
    settled_by INTEGER, -- a change, or null while it is open
    conflict BLOB NOT NULL -- postcard Conflict
) STRICT;
CREATE TABLE removals (
    change INTEGER PRIMARY KEY,
    file INTEGER NOT NULL,
    revision INTEGER NOT NULL, -- that of the save
    run INTEGER NOT NULL, -- the same for all that one command removed
    git TEXT, -- that command, if it was git
    is_wipe INTEGER NOT NULL, -- git put another state of the file in place of this one
    checked INTEGER, -- the revision up to which it is reckoned: 0 at first, null once nothing is missing
    lost BLOB, -- postcard Lost
    missing BLOB -- postcard Missing, as of that revision
) STRICT;
CREATE TABLE receipts (machine TEXT PRIMARY KEY, deed INTEGER NOT NULL) STRICT;
CREATE TABLE visit (
    is_complete INTEGER NOT NULL -- all of the home's files have arrived once
) STRICT;
INSERT INTO visit VALUES(1);
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path BLOB NOT NULL,
    new_path BLOB, -- of a rename
    file INTEGER, -- of a save
    deed BLOB NOT NULL -- postcard Deed
) STRICT;
INSERT INTO outbox VALUES(2,X'612e747874',NULL,1,X'03626f620380db82bc97be01000005612e7478740001136f6e650a74776f0a74687265650a666f75720a0e6f6e650a74776f0a74687265650a01030000');
CREATE TABLE shared_modes (file INTEGER PRIMARY KEY, mode INTEGER NOT NULL) STRICT;
INSERT INTO shared_modes VALUES(1,420);
CREATE TABLE refusals (file INTEGER PRIMARY KEY, reason TEXT NOT NULL) STRICT;
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('outbox',2);
CREATE INDEX unpublished_files ON files (id) WHERE published <> head;
CREATE INDEX versions_by_time ON versions (file, time, revision);
CREATE INDEX changes_by_path ON changes (path);
CREATE INDEX renames ON changes (number) WHERE action = 'rename';
CREATE INDEX changes_by_agent ON changes (file, agent, time);
CREATE INDEX conflicts_by_file ON conflicts (file, settled_by);
CREATE INDEX conflicts_by_change ON conflicts (change);
CREATE INDEX open_conflicts ON conflicts (moved_file) WHERE settled_by IS NULL;
CREATE INDEX open_removals ON removals (file) WHERE checked NOT NULL;
CREATE INDEX removals_by_run ON removals (run);
CREATE INDEX outbox_by_path ON outbox (path);
CREATE INDEX outbox_by_new_path ON outbox (new_path) WHERE new_path NOT NULL;
COMMIT;
PRAGMA user_version = 4;

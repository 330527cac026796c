-- Formats 1 and 2 of files.db; the other SQL files here lead to the later ones.
-- Paths are bytes, relative to the project folder. Times are nanoseconds
-- since 1970. Columns marked "postcard" hold the record of that name in `stored`.

CREATE TABLE agents (
    id INTEGER PRIMARY KEY, -- also its yrs client id
    name TEXT NOT NULL UNIQUE,
    joined INTEGER NOT NULL,
    last_present INTEGER NOT NULL
) STRICT;
INSERT INTO agents VALUES (2, 'outside', 0, 0), (3, 'user', 0, 0);

-- The processes that stand for an agent.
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
CREATE INDEX unpublished_files ON files (id) WHERE published <> head;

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
CREATE INDEX versions_by_time ON versions (file, time, revision);
CREATE INDEX versions_by_agent ON versions (file, agent, time);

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
CREATE INDEX changes_by_path ON changes (path);
CREATE INDEX renames ON changes (number) WHERE action = 'rename';

-- What an agent has seen of a file.
CREATE TABLE seen (
    file INTEGER NOT NULL,
    agent INTEGER NOT NULL,
    seen BLOB NOT NULL, -- postcard Seen
    PRIMARY KEY (file, agent)
) STRICT;

-- Work that is not in the history yet, and that the next mount finishes after a crash.
CREATE TABLE intents (
    id INTEGER PRIMARY KEY, -- the time at which it was noted
    intent BLOB NOT NULL -- postcard Intent
) STRICT;


-- Format 3. The saves that may have removed a teammate's uncommitted work, and what is missing of it.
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
CREATE INDEX open_removals ON removals (file) WHERE checked NOT NULL;
CREATE INDEX removals_by_run ON removals (run);

-- Earlier formats did not tell git from `restore`, so their overwrites are judged as edits.
INSERT INTO removals (change, file, revision, run, is_wipe, checked)
SELECT change, versions.file, revision, coalesce(command, -change), FALSE, 0
FROM versions JOIN changes ON number = change
WHERE versions.agent <> 3 AND findings ->> 'overwritten' NOT NULL;

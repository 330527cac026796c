-- Format 3.

-- postcard Reason: why the save got its base. Null for a version from before format 3.
ALTER TABLE versions ADD COLUMN reason BLOB;

-- Brought: how git brought the version from a commit, else null.
ALTER TABLE versions ADD COLUMN brought INTEGER;

-- The revision that the saving program had read, if it is known and it had read no other.
ALTER TABLE intents ADD COLUMN read INTEGER;

-- Who has saved a file lately is asked of the changes, which outlive gc.
DROP INDEX versions_by_agent;
CREATE INDEX changes_by_agent ON changes (file, agent, time);

-- The renames of one run of git or `restore`, numbered like its versions.
CREATE TABLE command_renames (change INTEGER PRIMARY KEY, command INTEGER NOT NULL) STRICT;

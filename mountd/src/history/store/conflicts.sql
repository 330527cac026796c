
-- Format 3. What a save could not combine with a teammate's work. A row has both versions itself,
-- so gc may drop those of the file.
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
CREATE INDEX conflicts_by_file ON conflicts (file, settled_by);
CREATE INDEX conflicts_by_change ON conflicts (change);
CREATE INDEX open_conflicts ON conflicts (moved_file) WHERE settled_by IS NULL;

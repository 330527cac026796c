-- Format 2 of room.db: claims are the sum of events.
--
-- The claim events of format 1 do not say whether a path is a folder. So the claims that it held
-- stay as they were stored, and only later events are added to them. Neither table changes again.

ALTER TABLE claims RENAME TO first_claims;

CREATE TABLE first_claims_at (
    seq INTEGER NOT NULL -- the last event of format 1
) STRICT;
INSERT INTO first_claims_at SELECT coalesce(max(seq), 0) FROM events;

-- The overlaps and broken merges that set nothing aside, and whose files have been repaired since.
CREATE TABLE repaired (
    seq INTEGER PRIMARY KEY
) STRICT;

-- Whose git is guarded. The row without a name is the room's setting, for agents that have no row.
CREATE TABLE guards (
    agent TEXT PRIMARY KEY,
    is_on INTEGER NOT NULL
) STRICT;

-- Format 3.

-- postcard Reason: why the save got its base. Null for a version from before format 3.
ALTER TABLE versions ADD COLUMN reason BLOB;

-- The revision that the saving program had read, if it is known and it had read no other.
ALTER TABLE intents ADD COLUMN read INTEGER;

CREATE TABLE sessions (
  key     TEXT PRIMARY KEY,
  live    INTEGER NOT NULL,
  updated INTEGER NOT NULL,
  record  TEXT NOT NULL
) STRICT;
CREATE INDEX sessions_live ON sessions (key) WHERE live;
CREATE INDEX sessions_by_update ON sessions (updated);

-- The events already applied, so that one reported again changes nothing.
CREATE TABLE events_seen (id TEXT PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID, STRICT;

-- One row for each room that a session watches. The session '' is the owner, who is never closed.
CREATE TABLE watches (
  session TEXT NOT NULL,
  room    TEXT NOT NULL,
  closed  INTEGER NOT NULL, -- When the session closed; 0 while it is open.
  record  TEXT NOT NULL,
  PRIMARY KEY (session, room)
) WITHOUT ROWID, STRICT;
CREATE INDEX watches_open ON watches (room) WHERE closed = 0;

-- What a session has been told, for each mode that tells.
CREATE TABLE watch_lanes (
  session TEXT NOT NULL,
  mode    TEXT NOT NULL,
  record  TEXT NOT NULL,
  PRIMARY KEY (session, mode)
) WITHOUT ROWID, STRICT;

CREATE TABLE watch_aliases (room TEXT PRIMARY KEY, alias TEXT NOT NULL UNIQUE) WITHOUT ROWID, STRICT;

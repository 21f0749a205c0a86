CREATE TABLE asks (
  id      TEXT PRIMARY KEY,
  session TEXT NOT NULL,
  opened  INTEGER NOT NULL,
  closed  INTEGER,
  record  TEXT NOT NULL
) STRICT;
CREATE INDEX asks_pending ON asks (session, opened) WHERE closed IS NULL;
CREATE INDEX asks_by_close ON asks (closed) WHERE closed IS NOT NULL;

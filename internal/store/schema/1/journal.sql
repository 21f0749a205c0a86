CREATE TABLE journal (
  id      INTEGER PRIMARY KEY,
  at      INTEGER NOT NULL,
  session TEXT NOT NULL,
  kind    TEXT NOT NULL,
  summary TEXT NOT NULL,
  note    TEXT NOT NULL
) STRICT;

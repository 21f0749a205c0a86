-- Every time in this database is Unix milliseconds.
CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID, STRICT;

CREATE TABLE spent (allowance TEXT NOT NULL, at INTEGER NOT NULL) STRICT;
CREATE INDEX spent_by_allowance ON spent (allowance, at);

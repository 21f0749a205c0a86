CREATE TABLE sms (
  id       INTEGER PRIMARY KEY AUTOINCREMENT,
  received INTEGER NOT NULL, -- The message's own time, or else its arrival.
  arrived  INTEGER NOT NULL,
  sender   TEXT NOT NULL,
  body     TEXT NOT NULL,
  device   TEXT NOT NULL,
  otp      TEXT,
  retry    TEXT UNIQUE       -- The same for every delivery of one message, if anything tells.
) STRICT;
CREATE INDEX sms_by_time ON sms (received);

-- The folded text of a run of ids, packed so that a search reads few rows.
CREATE TABLE sms_blocks (
  block   INTEGER PRIMARY KEY,
  newest  INTEGER NOT NULL,
  entries BLOB NOT NULL
) STRICT;
CREATE INDEX sms_blocks_by_time ON sms_blocks (newest);

-- Who was last handed which message's code.
CREATE TABLE sms_handed (
  sms    INTEGER NOT NULL REFERENCES sms ON DELETE CASCADE,
  reader TEXT NOT NULL,
  at     INTEGER NOT NULL, -- When its masking began, or 0 for a code too old to mask.
  waited INTEGER NOT NULL, -- When a wait returned it, or 0.
  PRIMARY KEY (sms, reader)
) WITHOUT ROWID, STRICT;
CREATE INDEX sms_handed_by_time ON sms_handed (at);

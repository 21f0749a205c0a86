CREATE TABLE notices (
  id      INTEGER PRIMARY KEY AUTOINCREMENT,
  uid     TEXT NOT NULL UNIQUE,
  at      INTEGER NOT NULL,
  kind    TEXT NOT NULL,
  session TEXT NOT NULL,
  ask     TEXT NOT NULL,
  slot    TEXT NOT NULL,
  summary TEXT NOT NULL,
  file    TEXT NOT NULL, -- Of a kept upload, or empty.
  route   TEXT NOT NULL,
  notice  TEXT NOT NULL
) STRICT;
CREATE INDEX notices_by_ask ON notices (ask) WHERE ask <> '';
CREATE INDEX notices_by_slot ON notices (slot) WHERE slot <> '';

-- One notice on one channel. An empty channel means that none was set up yet.
CREATE TABLE deliveries (
  id       INTEGER PRIMARY KEY AUTOINCREMENT,
  notice   INTEGER NOT NULL REFERENCES notices ON DELETE CASCADE,
  channel  TEXT NOT NULL,
  chat     TEXT NOT NULL,
  lane     INTEGER NOT NULL,
  place    INTEGER NOT NULL, -- In its lane.
  fallback INTEGER NOT NULL,
  state    TEXT NOT NULL,
  changed  INTEGER NOT NULL,
  due      INTEGER NOT NULL,
  grace    TEXT NOT NULL DEFAULT '', -- The session whose desk can still call it off.
  attempts INTEGER NOT NULL DEFAULT 0,
  holds    INTEGER NOT NULL DEFAULT 0,
  digest   INTEGER, -- The delivery that carries this one.
  note     TEXT NOT NULL DEFAULT '',
  rest     TEXT -- The unsent parts, once some have gone.
) STRICT;
CREATE INDEX deliveries_queue ON deliveries (state, channel, lane, place) WHERE state = 'pending';
CREATE INDEX deliveries_held ON deliveries (state, channel) WHERE state = 'held';
CREATE INDEX deliveries_in_grace ON deliveries (grace) WHERE grace <> '' AND state = 'pending';
CREATE INDEX deliveries_by_notice ON deliveries (notice);
CREATE INDEX deliveries_by_digest ON deliveries (digest) WHERE digest IS NOT NULL;

-- One message that a service accepted.
CREATE TABLE parts (
  id        INTEGER PRIMARY KEY,
  delivery  INTEGER NOT NULL REFERENCES deliveries ON DELETE CASCADE,
  channel   TEXT NOT NULL,
  chat      TEXT NOT NULL,
  remote_id TEXT NOT NULL,
  confirmed INTEGER NOT NULL
) STRICT;
CREATE INDEX parts_by_delivery ON parts (delivery);
CREATE INDEX parts_by_chat ON parts (channel, chat);
CREATE INDEX parts_by_remote_id ON parts (remote_id);

-- What owners sent. A finished message keeps only its identity, so that a repeat is dropped.
CREATE TABLE chat_inbox (
  seq       INTEGER PRIMARY KEY AUTOINCREMENT,
  key       TEXT NOT NULL UNIQUE,
  channel   TEXT NOT NULL,
  chat      TEXT NOT NULL,
  remote_id TEXT NOT NULL,
  received  INTEGER NOT NULL,
  state     TEXT NOT NULL,
  place     TEXT NOT NULL DEFAULT '', -- A queued message's lane, or a kept one's choice.
  session   TEXT NOT NULL DEFAULT '',
  head      INTEGER, -- The message that this one was joined to.
  content   TEXT
) STRICT;
CREATE INDEX chat_inbox_open ON chat_inbox (state, place) WHERE state <> 'done';
CREATE INDEX chat_inbox_by_remote_id ON chat_inbox (remote_id);

-- Earshot's own open questions about kept messages.
CREATE TABLE chat_choices (
  token   TEXT PRIMARY KEY,
  channel TEXT NOT NULL,
  chat    TEXT NOT NULL,
  record  TEXT NOT NULL
) STRICT;

-- What the chats know of each ask.
CREATE TABLE chat_cards (
  ask    TEXT PRIMARY KEY,
  token  TEXT NOT NULL UNIQUE,
  code   TEXT NOT NULL UNIQUE,
  record TEXT NOT NULL
) STRICT;

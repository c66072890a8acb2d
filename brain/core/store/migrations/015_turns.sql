-- Turns that wait for a provider or the network to come back. A row lasts until the model has answered that turn.
CREATE TABLE outage_waits (
    turn INTEGER PRIMARY KEY REFERENCES turns ON DELETE CASCADE,
    model TEXT NOT NULL,
    since REAL NOT NULL,
    tries INTEGER NOT NULL DEFAULT 0,
    suspicions INTEGER NOT NULL DEFAULT 0,  -- failures that may be this request's own
    others_answered INTEGER NOT NULL DEFAULT 0, -- since its last try
    retry_at REAL,                          -- NULL during a try
    notified INTEGER NOT NULL DEFAULT 0
);

ALTER TABLE turns ADD COLUMN delay REAL NOT NULL DEFAULT 0;      -- seconds lost to outages
ALTER TABLE turns ADD COLUMN clocked_at REAL NOT NULL DEFAULT 0; -- when the model was last told the time
ALTER TABLE queue ADD COLUMN written_at REAL NOT NULL DEFAULT 0;

-- 1: a provider's filter refused it, so the model reads a placeholder. 2: the same, on suspicion.
ALTER TABLE messages ADD COLUMN withheld INTEGER NOT NULL DEFAULT 0;
CREATE INDEX messages_suspected ON messages (conversation) WHERE withheld = 2;

-- What next_at was before the clock went back, in case it is the clock that is wrong now.
ALTER TABLE jobs ADD COLUMN ahead_at REAL;
-- A clock that reads earlier than this is behind, so the job did not run early.
ALTER TABLE jobs ADD COLUMN added_at REAL NOT NULL DEFAULT 0;
UPDATE jobs SET added_at = strftime('%s', 'now');

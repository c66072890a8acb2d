-- What heartbeat.md said when it was last read, and what has become of each job since.
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    spec TEXT NOT NULL,                     -- the job as JSON
    schedule TEXT NOT NULL,
    deed TEXT NOT NULL,                     -- a digest of what it does; grants and history last while this does
    zone TEXT NOT NULL,                     -- in which next_at was worked out
    is_reminder INTEGER NOT NULL,
    next_at REAL,
    paused INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,    -- runs in a row
    alerted_at REAL NOT NULL DEFAULT 0,
    last_result TEXT NOT NULL DEFAULT '',
    last_outside TEXT NOT NULL DEFAULT '',
    context INTEGER,                        -- the row of `queue` that holds its latest message
    spent INTEGER NOT NULL DEFAULT 0,       -- a one-off that has run, and is to be taken out of the file
    gone_at REAL                            -- since when it is not in the file
);
CREATE INDEX jobs_due ON jobs (next_at) WHERE next_at IS NOT NULL AND gone_at IS NULL AND NOT paused;
CREATE INDEX jobs_spent ON jobs (id) WHERE spent AND gone_at IS NULL;

-- A run stands for every occurrence from first_at to due_at.
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    cause TEXT NOT NULL,                    -- clock, hand or snooze
    first_at REAL NOT NULL,
    due_at REAL NOT NULL,
    occurrences INTEGER NOT NULL DEFAULT 1,
    state TEXT NOT NULL,                    -- queued, running, done, failed, stopped, missed or skipped
    start_at REAL NOT NULL,                 -- while queued, not before this; then when it last started
    late INTEGER NOT NULL DEFAULT 0,
    attempts INTEGER NOT NULL DEFAULT 0,
    conversation INTEGER REFERENCES conversations ON DELETE SET NULL,
    error TEXT NOT NULL DEFAULT '',
    item INTEGER,                           -- the row of `outbox` that carries its result
    delivery TEXT NOT NULL DEFAULT ''       -- owed (a miss that is not yet listed), pending, delivered, undelivered or quiet
);
CREATE INDEX runs_job ON runs (job);
CREATE INDEX runs_state ON runs (state, start_at);
CREATE INDEX runs_conversation ON runs (conversation) WHERE conversation IS NOT NULL;
CREATE INDEX runs_delivery ON runs (delivery, item);

-- Each row is one compaction: how the model reads the messages up to `newest`, which themselves never change.
CREATE TABLE summaries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    text TEXT NOT NULL,
    outside TEXT NOT NULL,
    rough INTEGER NOT NULL,             -- the text is only excerpts, because the model wrote no summary
    cut INTEGER NOT NULL,               -- the text stands for the messages up to this one
    pinned INTEGER NOT NULL,            -- but this one, which began the work that was cut in two, is repeated
    shrunk INTEGER NOT NULL,            -- results and images are left out up to this one
    newest INTEGER NOT NULL,
    clipped TEXT NOT NULL,              -- messages too long to be read whole, each with the tokens that it keeps
    created_at REAL NOT NULL
);
CREATE INDEX summaries_conversation ON summaries (conversation);

-- A summary must not go on telling of what was taken back. The one before it then holds again.
CREATE TRIGGER summaries_follow_undo AFTER DELETE ON messages BEGIN
    DELETE FROM summaries WHERE conversation = OLD.conversation AND cut >= OLD.id;
END;

-- Enough to build each request of a turn again.
CREATE TABLE requests (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    turn INTEGER NOT NULL,
    at REAL NOT NULL,
    model TEXT NOT NULL,
    quirks INTEGER NOT NULL,
    prefix TEXT NOT NULL,
    summary INTEGER NOT NULL,
    newest INTEGER NOT NULL,
    checksum INTEGER NOT NULL,          -- CRC-32 of the bytes that were sent
    estimate INTEGER NOT NULL,          -- its tokens as guessed here,
    counted INTEGER NOT NULL            -- and as the provider counted them, or 0
);
CREATE INDEX requests_conversation ON requests (conversation);

CREATE TABLE rates (
    model TEXT NOT NULL,
    until REAL NOT NULL,                -- each holds from the end of the one before
    rates TEXT NOT NULL,                -- null for a model with no known price
    PRIMARY KEY (model, until)
) WITHOUT ROWID;

CREATE TABLE budget_waits (turn INTEGER PRIMARY KEY REFERENCES turns ON DELETE CASCADE);

ALTER TABLE usage ADD COLUMN turn INTEGER;
ALTER TABLE usage ADD COLUMN purpose TEXT NOT NULL DEFAULT 'chat';  -- a conversation's kind, or such as 'summary'
ALTER TABLE usage ADD COLUMN guessed INTEGER NOT NULL DEFAULT 0;    -- the provider did not report these counts
ALTER TABLE usage ADD COLUMN pricing TEXT NOT NULL DEFAULT 'due';   -- due, priced, local or unknown
ALTER TABLE usage ADD COLUMN cost REAL NOT NULL DEFAULT 0;          -- in US dollars
CREATE INDEX usage_at ON usage (at);
CREATE INDEX usage_due ON usage (model) WHERE pricing = 'due';

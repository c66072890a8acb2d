CREATE TABLE grants (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL,                -- one that ends in a slash covers every scope that it begins
    subject TEXT NOT NULL,
    label TEXT NOT NULL,
    created_at REAL NOT NULL,
    UNIQUE (scope, subject)
);

CREATE TABLE audit (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    conversation INTEGER,
    chat TEXT NOT NULL,
    tool TEXT NOT NULL,
    arguments TEXT NOT NULL,
    decision TEXT NOT NULL,
    reason TEXT NOT NULL
);
CREATE INDEX audit_conversation ON audit (conversation);

-- Addresses that the owner wrote or a remote source returned.
CREATE TABLE links (
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    address TEXT NOT NULL,
    PRIMARY KEY (conversation, address)
) WITHOUT ROWID;

-- Files as they were before a turn first changed them.
CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    turn INTEGER NOT NULL,
    path TEXT NOT NULL,
    snapshot TEXT,                      -- a name in the conversation's snapshot folder; NULL if there was no file
    outcome TEXT,                       -- a digest of the file as the turn left it; NULL is unknown
    mixed INTEGER NOT NULL DEFAULT 0,   -- whether something else edited it between two of the turn's own changes
    created_at REAL NOT NULL,
    UNIQUE (conversation, turn, path)
);

-- Videos that were ordered. The row comes before the paid request, so that the request is never sent again.
CREATE TABLE videos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    prompt TEXT NOT NULL,
    task TEXT NOT NULL DEFAULT '',      -- the service's id, once it has answered
    state TEXT NOT NULL,                -- ordering, rendering, done, failed or cancelled
    note TEXT NOT NULL DEFAULT '',      -- the file, or what went wrong
    started_at REAL NOT NULL
);
CREATE INDEX videos_by_conversation ON videos (conversation);

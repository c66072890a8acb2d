-- Voice notes that are owed. A row goes when its audio enters the outbox.
CREATE TABLE voice_notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat TEXT NOT NULL,
    text TEXT NOT NULL,                 -- Markdown
    conversation INTEGER REFERENCES conversations ON DELETE CASCADE,
    turn INTEGER NOT NULL               -- whose sentences may be synthesised already, or 0
);

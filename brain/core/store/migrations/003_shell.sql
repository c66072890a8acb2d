-- Background commands that are running. A row that outlives its server stands for one that the restart ended.
CREATE TABLE shell_jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    command TEXT NOT NULL,
    output TEXT NOT NULL,               -- the path of its log
    started_at REAL NOT NULL
);

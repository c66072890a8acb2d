-- What lay at a path before a turn changed it. A turn has a second row for a path if somebody else changed it between.
CREATE TABLE kept_changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    turn INTEGER NOT NULL,
    path TEXT NOT NULL,                 -- a BLOB if it is not UTF-8
    snapshot TEXT,                      -- a name in the conversation's snapshot folder, for a file or a link
    original TEXT NOT NULL,             -- 'mode:size:time of change' or 'absent'; empty for a file of an older version
    outcome TEXT NOT NULL,              -- the same, as the turn left it; from an older version, a digest or empty
    run TEXT NOT NULL,                  -- the name of the log that the row was read from
    created_at REAL NOT NULL,
    left_at REAL NOT NULL,              -- when the outcome was noted
    moved_from TEXT                     -- where this very file lay before, if it was only moved here
);
INSERT INTO kept_changes SELECT
    id, conversation, turn, path, nullif(snapshot, ''), iif(snapshot IS NULL, 'absent', ''),
    CASE WHEN mixed OR outcome IS NULL THEN '' WHEN instr(outcome, ':') THEN '33188:' || outcome ELSE outcome END,
    '', created_at, 0, NULL
FROM changes;
DROP TABLE changes;
ALTER TABLE kept_changes RENAME TO changes;
CREATE INDEX changes_turn ON changes (turn);
CREATE INDEX changes_conversation ON changes (conversation, turn);

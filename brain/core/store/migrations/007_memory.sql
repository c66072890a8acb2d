-- What memory's files and index have yet to catch up with. A row goes once they have.
CREATE TABLE memory_work (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    task TEXT NOT NULL,                 -- ended (a turn), changed or deleted (a message), erased (a conversation), forget
    conversation INTEGER,
    turn INTEGER,
    message INTEGER,
    at REAL,                            -- when the message was written
    words TEXT                          -- what is to be forgotten
);

-- Triggers, so that the index follows whatever changes the history.
CREATE TRIGGER memory_changed AFTER UPDATE OF parts ON messages
BEGIN
    INSERT INTO memory_work (task, message) VALUES ('changed', old.id);
END;

CREATE TRIGGER memory_deleted AFTER DELETE ON messages
BEGIN
    INSERT INTO memory_work (task, conversation, turn, message, at)
    VALUES ('deleted', old.conversation, old.turn, old.id, old.created_at);
END;

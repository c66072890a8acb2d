-- A chat's own model, and how hard a chat, a job's run or an agent has its model think. '' leaves it to the default.
ALTER TABLE chats ADD COLUMN model TEXT NOT NULL DEFAULT '';
ALTER TABLE chats ADD COLUMN think TEXT NOT NULL DEFAULT '';
ALTER TABLE conversations ADD COLUMN think TEXT NOT NULL DEFAULT '';

-- The chats that have been told that a fallback answers for their model. A row lasts until that model is back.
CREATE TABLE fallbacks (
    chat TEXT NOT NULL,
    model TEXT NOT NULL,
    fallback TEXT NOT NULL,
    PRIMARY KEY (chat, model)
) WITHOUT ROWID;

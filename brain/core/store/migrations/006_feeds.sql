-- The items of each feed that a reader has been given.
CREATE TABLE feeds_seen (
    subject TEXT NOT NULL,              -- the conversation's: a job, or '' for the owner's chats
    feed TEXT NOT NULL,                 -- a digest of its address
    items TEXT NOT NULL,                -- digests with spaces between them, the latest first
    PRIMARY KEY (subject, feed)
);

-- What those rows become if the turn ends well.
CREATE TABLE feeds_offered (
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    subject TEXT NOT NULL,
    feed TEXT NOT NULL,
    items TEXT NOT NULL,
    PRIMARY KEY (turn, subject, feed)
);

-- A trigger, so that this holds for a turn that ends after a restart, when the skill has not been loaded.
CREATE TRIGGER feeds_settle AFTER UPDATE OF ended_at ON turns WHEN new.ended_at IS NOT NULL
BEGIN
    REPLACE INTO feeds_seen SELECT subject, feed, items FROM feeds_offered WHERE turn = new.id AND new.state = 'done';
    DELETE FROM feeds_offered WHERE turn = new.id;
END;

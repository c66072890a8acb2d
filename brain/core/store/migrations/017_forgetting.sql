-- Words that a turn has had forgotten. They stay in its own messages until it ends, so that it can finish the request.
CREATE TABLE forget_at_end (
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    words TEXT NOT NULL
);

CREATE TRIGGER forget_when_ended AFTER UPDATE OF ended_at ON turns WHEN new.ended_at IS NOT NULL
BEGIN
    INSERT INTO memory_work (task, words) SELECT 'forget', words FROM forget_at_end WHERE turn = new.id;
    DELETE FROM forget_at_end WHERE turn = new.id;
END;

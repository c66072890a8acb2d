-- A checksum of what the message last said, so that an edit which changes nothing can be told from one that does.
ALTER TABLE inbox ADD COLUMN checksum INTEGER;

-- The row whose message this one takes to another chat. The rows that share it name every chat that was tried.
ALTER TABLE outbox ADD COLUMN stands_for INTEGER;
CREATE INDEX outbox_detours ON outbox (stands_for) WHERE stands_for IS NOT NULL;

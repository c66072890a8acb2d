-- A grant to change the owner's things elsewhere holds after outside content only if its card said so.
ALTER TABLE grants ADD COLUMN after_outside INTEGER NOT NULL DEFAULT 0;
-- For an exact call: what it would run. NULL stands for the files as they were when the grant was made.
ALTER TABLE grants ADD COLUMN pin TEXT;

-- A job was granted the hosts of its addresses. It is now granted the addresses, by naming them.
DELETE FROM grants WHERE scope GLOB 'host:*' AND EXISTS (
    SELECT 1 FROM jobs WHERE 'job:' || jobs.id = grants.subject AND instr(lower(spec), substr(grants.scope, 6))
);

-- A conversation and its agents share one set of addresses, each spelled as it is sent.
ALTER TABLE links ADD COLUMN bits REAL NOT NULL DEFAULT 8;      -- the least that choosing it is taken to convey
ALTER TABLE links ADD COLUMN granted INTEGER NOT NULL DEFAULT 0;    -- a run may fetch it once at no cost
ALTER TABLE links ADD COLUMN batch INTEGER NOT NULL DEFAULT 0;      -- shared by the links of one result; 0 for the owner's
UPDATE OR IGNORE links SET address = 'https://' || address || iif(instr(address, '/'), '', '/');

-- Digests of addresses that the model made up after outside content, and stored where a source may return them.
CREATE TABLE made_up_links (digest TEXT PRIMARY KEY) WITHOUT ROWID;

-- What a conversation and its agents have done unasked after outside content, since the owner last wrote.
CREATE TABLE allowances (
    conversation INTEGER PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    bits REAL NOT NULL DEFAULT 0,
    changes INTEGER NOT NULL DEFAULT 0,
    writes INTEGER NOT NULL DEFAULT 0,
    noticed_at REAL,                    -- when another host could last see it act
    lifted INTEGER NOT NULL DEFAULT 0   -- a card has allowed the rest of the changes
);
INSERT INTO saved SELECT 'gate.bits', min(64 * count(*), 1024) FROM messages WHERE role = 'user';

-- What the model wrote before any outside content. Any other content of the file is outside content.
CREATE TABLE clean_files (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL,
    digest TEXT NOT NULL,
    UNIQUE (path, digest)
);

-- One card can ask about several calls.
UPDATE prompts SET data = json_object('calls', json_array(json_object(
    'id', call, 'name', json_extract(data, '$.tool'), 'does', '', 'text', text, 'bound', '',
    'grants', json_extract(data, '$.grants')
))) WHERE kind = 'approval' AND outcome IS NULL;

-- Calls that were approved after their turn had moved on, until a turn takes them up.
CREATE TABLE late_calls (call INTEGER PRIMARY KEY REFERENCES calls ON DELETE CASCADE);

CREATE TABLE receipts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    state TEXT NOT NULL,                -- owed, shown, undoing or undone
    chat TEXT NOT NULL                  -- where it was shown, or where Undo was asked for
);
CREATE INDEX receipts_conversation ON receipts (conversation);
CREATE INDEX receipts_undoing ON receipts (id) WHERE state = 'undoing';

-- A receipt covers a turn, and the turns of the agents that it started.
CREATE TABLE receipt_turns (
    turn INTEGER PRIMARY KEY REFERENCES turns ON DELETE CASCADE,
    receipt INTEGER NOT NULL REFERENCES receipts ON DELETE CASCADE
);
CREATE INDEX receipt_turns_receipt ON receipt_turns (receipt);

-- What a call changed, besides files.
CREATE TABLE receipt_lines (
    call INTEGER PRIMARY KEY REFERENCES calls ON DELETE CASCADE,
    turn INTEGER NOT NULL,
    tool TEXT NOT NULL,
    text TEXT NOT NULL,                 -- Markdown
    data TEXT                           -- JSON for the tool's undo; NULL if there is none, or once it is used
);
CREATE INDEX receipt_lines_turn ON receipt_lines (turn);

ALTER TABLE outbox ADD COLUMN receipt INTEGER;  -- the receipt whose Undo it offers
CREATE INDEX outbox_receipt ON outbox (receipt) WHERE receipt IS NOT NULL;

-- How a grant's label or a source of outside content was put together, so that it can be shown in another language.
CREATE TABLE templates (
    english TEXT NOT NULL,
    owner TEXT NOT NULL,                -- names the conversation or the grant, since a key cannot hold NULL
    body TEXT NOT NULL,                 -- JSON: the template and its values
    conversation INTEGER REFERENCES conversations ON DELETE CASCADE,
    grant_id INTEGER REFERENCES grants ON DELETE CASCADE,
    PRIMARY KEY (english, owner)
) WITHOUT ROWID;
CREATE INDEX templates_conversation ON templates (conversation);
CREATE INDEX templates_grant ON templates (grant_id);

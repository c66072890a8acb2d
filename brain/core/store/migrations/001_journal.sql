CREATE TABLE saved (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE owners (
    channel TEXT NOT NULL,
    user TEXT NOT NULL,
    chat TEXT NOT NULL,
    paired INTEGER NOT NULL,            -- by a code; the others are copied from the settings at each start
    rank INTEGER,                       -- the channel's place in the order of preference; NULL while it is not set up
    UNIQUE (channel, user)
);

CREATE TABLE pairing_codes (digest TEXT PRIMARY KEY, expires_at REAL NOT NULL) WITHOUT ROWID;

CREATE TABLE enabled_groups (channel TEXT NOT NULL, id TEXT NOT NULL, PRIMARY KEY (channel, id)) WITHOUT ROWID;

CREATE TABLE chats (
    key TEXT PRIMARY KEY,               -- channel|id|thread
    is_group INTEGER NOT NULL DEFAULT 0,
    conversation INTEGER REFERENCES conversations ON DELETE SET NULL,
    used_at REAL NOT NULL,
    verbose INTEGER NOT NULL DEFAULT 0,
    preview TEXT NOT NULL DEFAULT ''    -- a message that holds streamed text, until the next one replaces it
);

CREATE TABLE inbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat TEXT NOT NULL,
    platform_id TEXT NOT NULL,
    received_at REAL NOT NULL,
    state TEXT NOT NULL,                -- held, command or done
    body TEXT,                          -- dropped once done: the row then only stops repeats
    conversation INTEGER,
    UNIQUE (chat, platform_id)
);
CREATE INDEX inbox_open ON inbox (chat, id) WHERE state != 'done';

CREATE TABLE prefixes (digest TEXT PRIMARY KEY, body TEXT NOT NULL);

CREATE TABLE conversations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat TEXT NOT NULL,
    kind TEXT NOT NULL,                 -- 'chat' speaks in its chat; other kinds leave that to whatever made them
    is_group INTEGER NOT NULL,
    title TEXT NOT NULL DEFAULT '',
    created_at REAL NOT NULL,
    active_at REAL NOT NULL,
    parent INTEGER REFERENCES conversations ON DELETE CASCADE,
    subject TEXT NOT NULL DEFAULT '',   -- whose grants apply besides the owner's own, such as a job's
    model TEXT NOT NULL DEFAULT '',
    outside TEXT NOT NULL DEFAULT '',   -- the latest source of outside content, once there has been any
    planning INTEGER NOT NULL DEFAULT 0,
    prefix TEXT NOT NULL DEFAULT '',    -- the digest of the system prompt and tool list
    told TEXT NOT NULL DEFAULT '{}',    -- a digest of each section of instructions, as the model last saw it
    revision INTEGER NOT NULL DEFAULT 0 -- grows when history changes other than by appending
);
CREATE INDEX conversations_recent ON conversations (kind, active_at);
CREATE INDEX conversations_parent ON conversations (parent) WHERE parent IS NOT NULL;

-- What waits to join a conversation. Without one, it is context for the chat's next turn, and starts none.
CREATE TABLE queue (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat TEXT NOT NULL,
    conversation INTEGER REFERENCES conversations ON DELETE CASCADE,
    parts TEXT NOT NULL,
    outside TEXT NOT NULL,
    spoken INTEGER NOT NULL
);
CREATE INDEX queue_conversation ON queue (conversation, chat);

CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    state TEXT NOT NULL,                -- running, waiting, done, stopped or failed
    started_at REAL NOT NULL,
    ended_at REAL,
    steps INTEGER NOT NULL DEFAULT 0,   -- model calls since the owner last wrote
    spoken INTEGER NOT NULL DEFAULT 0,  -- whether the owner's latest message was a voice note
    strikes INTEGER NOT NULL DEFAULT 0, -- crashes since it last made progress
    alone INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX turns_conversation ON turns (conversation);
CREATE UNIQUE INDEX turns_open ON turns (conversation) WHERE ended_at IS NULL;

CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    turn INTEGER NOT NULL,
    role TEXT NOT NULL,
    parts TEXT NOT NULL,
    model TEXT NOT NULL,
    opaque TEXT,
    outside TEXT NOT NULL,              -- the conversation's mark at the time; a user's text parts are never outside
    created_at REAL NOT NULL
);
CREATE INDEX messages_conversation ON messages (conversation);

CREATE TABLE calls (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    call_id TEXT NOT NULL,
    name TEXT NOT NULL,
    arguments TEXT NOT NULL,
    state TEXT NOT NULL,                -- proposed, waiting, approved, started or done
    fingerprint TEXT NOT NULL DEFAULT '',   -- of the call as it passed the gate
    read_only INTEGER NOT NULL DEFAULT 0,
    answers TEXT NOT NULL DEFAULT '[]', -- one for each time that it has waited
    wake_at REAL,
    outcome TEXT NOT NULL DEFAULT '',   -- ok, failed, refused, stopped or unknown
    result TEXT,                        -- its parts, until they join the history
    ends_turn INTEGER NOT NULL DEFAULT 0,
    created_at REAL NOT NULL,
    ended_at REAL
);
CREATE INDEX calls_turn ON calls (turn);
CREATE INDEX calls_wake ON calls (wake_at) WHERE wake_at IS NOT NULL;

CREATE TABLE prompts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    code TEXT NOT NULL,
    kind TEXT NOT NULL,
    chat TEXT NOT NULL,
    conversation INTEGER REFERENCES conversations ON DELETE CASCADE,
    call INTEGER,
    text TEXT NOT NULL,
    options TEXT NOT NULL,
    data TEXT NOT NULL,
    bare INTEGER NOT NULL,              -- whether a plain "yes" may answer it
    free_text INTEGER NOT NULL,
    created_at REAL NOT NULL,
    outcome TEXT                        -- NULL while it is open
);
CREATE UNIQUE INDEX prompts_open ON prompts (code) WHERE outcome IS NULL;
CREATE INDEX prompts_conversation ON prompts (conversation);

CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat TEXT NOT NULL,
    action TEXT NOT NULL,               -- send, update (edit, or else send), edit or delete
    text TEXT NOT NULL,                 -- Markdown
    media TEXT,
    conversation INTEGER REFERENCES conversations ON DELETE CASCADE,
    turn INTEGER,
    prompt INTEGER REFERENCES prompts ON DELETE CASCADE,
    slot TEXT NOT NULL,                 -- rows of one slot update one message
    target TEXT NOT NULL,               -- the platform's id of the message to delete or edit
    replaces INTEGER,                   -- the row whose message is edited
    is_report INTEGER NOT NULL,
    created_at REAL NOT NULL,
    state TEXT NOT NULL DEFAULT 'pending',  -- pending, sent or failed
    parts TEXT,                         -- as rendered, while some are sent and some are not
    sent_parts INTEGER NOT NULL DEFAULT 0,
    doubts INTEGER NOT NULL DEFAULT 0,  -- attempts at the current part that may have arrived
    shown_at REAL,                      -- when its last part left
    platform_id TEXT NOT NULL DEFAULT '',
    error TEXT NOT NULL DEFAULT ''
);
CREATE INDEX outbox_pending ON outbox (chat, id) WHERE state = 'pending';
CREATE INDEX outbox_failed ON outbox (created_at) WHERE state = 'failed';
CREATE INDEX outbox_chat ON outbox (chat);
CREATE INDEX outbox_conversation ON outbox (conversation, turn);
CREATE INDEX outbox_prompt ON outbox (prompt) WHERE prompt IS NOT NULL;
CREATE INDEX outbox_slot ON outbox (slot) WHERE slot != '';

CREATE TABLE sent (
    chat TEXT NOT NULL,
    platform_id TEXT NOT NULL,
    item INTEGER NOT NULL REFERENCES outbox ON DELETE CASCADE,
    PRIMARY KEY (chat, platform_id)
) WITHOUT ROWID;
CREATE INDEX sent_item ON sent (item);

CREATE TABLE usage (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    conversation INTEGER,
    subject TEXT NOT NULL,
    model TEXT NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL,
    cache_write INTEGER NOT NULL
);
CREATE INDEX usage_conversation ON usage (conversation);

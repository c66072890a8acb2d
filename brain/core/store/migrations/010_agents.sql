-- Set for a run that has a mode of its own. Chats follow /mode.
CREATE TABLE conversation_modes (
    conversation INTEGER PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    mode TEXT NOT NULL
);

CREATE TABLE agents (
    id INTEGER PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    name TEXT NOT NULL,
    phase TEXT NOT NULL,
    tools TEXT,                         -- a JSON list of those that it may call; NULL is all
    board INTEGER NOT NULL,             -- the turn whose progress message shows it
    state TEXT NOT NULL,                -- running, done, failed or stopped
    report TEXT NOT NULL DEFAULT '',
    read_by INTEGER                     -- the call that returned the report; 0 if it went as a message; -1 if it is
                                        -- given only when asked for; NULL while it is owed
);
CREATE INDEX agents_board ON agents (board);

-- Each task and follow-up, so that a call that runs again starts nothing twice.
CREATE TABLE agent_starts (
    call INTEGER NOT NULL,
    agent INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    at REAL NOT NULL,
    PRIMARY KEY (agent, call)
) WITHOUT ROWID;
CREATE INDEX agent_starts_call ON agent_starts (call);

CREATE TABLE agent_waits (call INTEGER PRIMARY KEY REFERENCES calls ON DELETE CASCADE);

CREATE TABLE workflow_plans (board INTEGER PRIMARY KEY REFERENCES turns ON DELETE CASCADE, phases TEXT NOT NULL);

-- Plan mode also holds for agents that are already at work.
CREATE TRIGGER agents_plan AFTER UPDATE OF planning ON conversations WHEN new.planning BEGIN
    UPDATE conversations SET planning = 1
    WHERE parent = new.id OR parent IN (SELECT id FROM conversations WHERE parent = new.id);
END;

CREATE TABLE project_conversations (
    conversation INTEGER PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    project TEXT NOT NULL               -- its name in the form of a file name; '' once the conversation has left it
);
CREATE INDEX project_conversations_project ON project_conversations (project);

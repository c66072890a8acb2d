-- Every message looks for the newest open cards of some kinds.
CREATE INDEX prompts_open_kind ON prompts (kind) WHERE outcome IS NULL;

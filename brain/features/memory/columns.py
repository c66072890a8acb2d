"""Which of the journal's text columns forgetting rewrites. A test fails for any that is in neither table."""

HOLD_WORDS = {
    "agents": "name phase report",
    "audit": "arguments reason",
    "calls": "arguments answers result",
    "conversations": "title outside",
    "grants": "label",
    "inbox": "body",
    "jobs": "spec last_result last_outside",
    "links": "address",
    "messages": "parts opaque outside",
    "outbox": "text error",
    "prefixes": "body",
    "prompts": "text options data outcome",
    "queue": "parts outside",
    "receipt_lines": "text data",
    "runs": "error",
    "shell_jobs": "command",
    "summaries": "text outside",
    "templates": "english body",
    "videos": "prompt note",
    "voice_notes": "text",
    "workflow_plans": "phases",
}
"""What somebody said, or a tool returned."""

ONLY_IN_ROWS = {("jobs", "spec"): "gone_at IS NOT NULL", ("prompts", "options"): "outcome IS NOT NULL"}
"""A job that is still in heartbeat.md must go on saying the same, and so must an open card's buttons."""

LEFT_ALONE = {
    "agents": "tools state",
    "audit": "chat tool decision",
    "calls": "call_id name state fingerprint outcome",
    "changes": "path snapshot original outcome run",
    "chats": "key preview",
    "clean_files": "path digest",
    "conversation_modes": "mode",
    "conversations": "chat kind subject model prefix told",
    "enabled_groups": "channel id",
    "feeds_offered": "subject feed items",
    "feeds_seen": "subject feed items",
    "forget_at_end": "words",  # the request itself, which goes once it is carried out
    "grants": "scope subject pin",
    "imported": "item state",
    "inbox": "chat platform_id state",
    "jobs": "schedule deed zone",
    "made_up_links": "digest",
    "memory_work": "task words",  # the same
    "messages": "role model",
    "outage_waits": "model",
    "outbox": "chat action media slot target state parts platform_id",  # parts last only while a message is sent
    "owners": "channel user chat",
    "pairing_codes": "digest",
    "prefixes": "digest",
    "project_conversations": "project",
    "prompts": "code kind chat",
    "queue": "chat",
    "rates": "model rates",
    "receipt_lines": "tool",
    "receipts": "state chat",
    "requests": "model prefix",
    "runs": "cause state delivery",
    "saved": "name value",
    "sent": "chat platform_id",
    "shell_jobs": "output",
    "summaries": "clipped",
    "templates": "owner",
    "turns": "state",
    "usage": "subject model purpose pricing",
    "videos": "task state",
    "voice_notes": "chat",
}
"""Names, states, digests and paths."""

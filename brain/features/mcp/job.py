"""What the server hands to its MCP child."""

from dataclasses import dataclass
from pathlib import Path

from brain.features.mcp.config import Server

READ_RESOURCE = "read-resource"
"""The tool that stands for a server's resources."""


@dataclass(frozen=True)
class ServerCall:
    ticket: int  # names it when the child has a question
    conversation: int
    written: Server
    server: Server  # with its references filled in
    sign_in_file: Path

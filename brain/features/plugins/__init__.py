"""The owner's own skills: their folders, their dependencies, and the processes that run their code."""

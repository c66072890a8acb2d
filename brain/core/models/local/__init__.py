"""The model that runs inside Wolfeel: llama.cpp in a child process, spoken to as any Chat Completions server."""

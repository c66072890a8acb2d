from skills.manual import passages
from wolfeel import Effect, tool


@tool(Effect.READ, in_groups=True, secrets="keep")
def manual_search(query: str = "") -> str:
    """Look up, in English, what you can do, or how to connect or set up something, such as Gmail."""
    return passages.search(query[:500])

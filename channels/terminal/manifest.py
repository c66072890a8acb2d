from channels.manifest import Manifest

TERMINAL = "terminal"
MANIFEST = Manifest(
    name=TERMINAL,
    title="Terminal",
    adapter="channels.terminal.channel:TerminalChannel",
    is_set_up=lambda _settings, _home: True,
    disposable=["*.lock"],
)

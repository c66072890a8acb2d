"""Runs other programs confined. `programs.run` is the way in.

`programs` and `policy` run in the server. The rest runs in a supervisor that starts for every command, so it imports
little (not even pathlib or typing), and this file nothing.
"""

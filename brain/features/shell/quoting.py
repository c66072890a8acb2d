"""Turns each `{{secret:NAME}}` in a command into a variable, quoted to suit the place where it stands.

The value itself never enters the command's text, so a place that is misjudged can garble it but not run it.
"""

import re

from brain.core.base.masks import PLACEHOLDER

PREFIX = "WOLFEEL_SECRET_"
_HEREDOC = re.compile(r"""<<(-?)[ \t]*((?:'[^'\n]*'|"[^"\n]*"|\\.|[^\s;&|<>()'"\\])+)""")
_COMMENT = re.compile(r"(?<![^\s;&|(])#.*")
_CLOSERS = {"'": "'", "$'": "'", '"': '"', "`": "`", "$(": ")", "(": ")", "$((": "))", "((": "))"}
_IN_TEXT = ("$((", "$(", "`")
_IN_CODE = (*_IN_TEXT, "$'", "'", '"', "((", "(")
_OPENERS = {"'": (), "$'": (), '"': _IN_TEXT, "heredoc": _IN_TEXT, "$((": (*_IN_TEXT, "("), "((": (*_IN_TEXT, "(")}
_SPELLINGS = {"'": "'\"{}\"'", "$'": "'\"{}\"$'", '"': "{}", "heredoc": "{}"}


def with_variables(command: str, start: str = "code") -> str:
    if not PLACEHOLDER.search(command):
        return command
    out: list[str] = []
    places, at = [start], 0
    heredocs: list[tuple[int, re.Match[str]]] = []
    while at < len(command):
        place, piece = places[-1], command[at]
        in_code = place not in _OPENERS
        if found := PLACEHOLDER.match(command, at):
            out.append(_SPELLINGS.get(place, '"{}"').format(f"${{{PREFIX}{found[1].upper()}}}"))
            at = found.end()
            continue
        if piece == "\n" and in_code and heredocs:
            out.append(piece)
            at += 1
            for index, opening in heredocs:
                out[index], body, at = _heredoc(command, at, opening)
                out.append(body)
            heredocs = []
            continue
        if piece in "\\$" and place != "'" and PLACEHOLDER.match(command, at + 1):
            out.append("\\" + piece)  # It would otherwise join with what is put after it.
            at += 1
            continue
        if piece == "\\" and place != "'":
            piece = command[at : at + 2]
        elif place in _CLOSERS and command.startswith(_CLOSERS[place], at):
            piece = _CLOSERS[places.pop()]
        elif opener := next((o for o in _OPENERS.get(place, _IN_CODE) if command.startswith(o, at)), ""):
            places.append(piece := opener)
        elif in_code and command.startswith("<<<", at):
            piece = "<<<"
        elif in_code and (found := _HEREDOC.match(command, at)):
            heredocs.append((len(out), found))
            piece = found[0]
        elif in_code and (found := _COMMENT.match(command, at)):
            piece = found[0]
        out.append(piece)
        at += len(piece)
    return "".join(out)


def _heredoc(command: str, at: int, opening: re.Match[str]) -> tuple[str, str, int]:
    """Returns its opening, its body with the closing line, and where the command goes on."""
    word, indent = re.sub(r"""['"\\]""", "", opening[2]), r"\t*" if opening[1] else ""
    closing = re.compile(rf"^{indent}{re.escape(word)}$\n?|\Z", re.MULTILINE).search(command, at)
    assert closing
    body = command[at : closing.start()]
    if not PLACEHOLDER.search(body):
        return opening[0], body + closing[0], closing.end()
    if word == opening[2]:
        return opening[0], with_variables(body, "heredoc") + closing[0], closing.end()
    # A quoted word turns variables off. So the body gets a plain one, and all else in it is escaped.
    body = with_variables(re.sub(r"[\\$`]", r"\\\g<0>", body), "heredoc").removesuffix("\n")
    return f"<<{opening[1]}{PREFIX}END", f"{body}\n{PREFIX}END\n", closing.end()

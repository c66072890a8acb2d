"""What goes into a command, and what comes out of it."""

import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.core.base.home import Home
from brain.core.base.settings import Settings
from brain.core.safety.secrets import Secrets
from brain.features.shell.output import LARGEST_FILE, Cleaner, Output
from brain.features.shell.quoting import PREFIX, with_variables

VALUE = "a  b'\"$(echo ran)`echo ran`\\n*;&"
PLACES = {
    "printf %s @": "@",
    "printf %s x@y@": "x@y@",
    "printf %s 'it \"@\" $x\\'": 'it "@" $x\\',
    'printf %s "it\'s @ \\" @"': "it's @ \" @",
    "printf %s $'\\'\\t@\\t'": "'\t@\t",
    "printf %s \"$(printf %s '@' @) @\"": "@@ @",
    'printf %s "`printf %s @`"': "@",
    "# it's a comment\nprintf %s a#'@'": "a#@",
    "printf %s $((1<<2)) '@'\nprintf %s @": "4@@",
    "cat <<<@": "@\n",
    'printf %s "$@ \\@"': "$@ \\@",
    "cat <<E; printf %s '@'\nit's \"@\" $((1+1))\nE\nprintf %s @": 'it\'s "@" 2\n@@',
    "cat <<'E O'\n$HOME `x` \\\n'@' $@ \\@\nE O\nprintf %s @": "$HOME `x` \\\n'@' $@ \\@\n@",
    "cat <<-\\A; cat <<B\n\t@\n\tA\nit's\nB\nprintf %s @": "@\nit's\n@",
}


@pytest.mark.parametrize("command", PLACES)
def test_a_secret_stays_text_wherever_it_stands(command):
    rewritten = with_variables(command.replace("@", "{{secret:token}}"))
    env = {"PATH": os.defpath, f"{PREFIX}TOKEN": VALUE}
    done = subprocess.run(["bash", "-c", rewritten], env=env, capture_output=True, text=True)
    assert done.stdout + done.stderr == PLACES[command].replace("@", VALUE)


@given(st.lists(st.sampled_from(["{{secret:A}}", "<<", "<<'", "E", "$(", "((", *"'\"`\\$)#\n -"])).map("".join))
def test_any_command_can_be_rewritten(command):
    assert with_variables(f"echo {{{{secret:A}}}} {command}").startswith(f'echo "${{{PREFIX}A}}" ')


@pytest.fixture(scope="module")
def secrets(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("home"))
    secrets = Secrets(home, Settings(home))
    secrets.save("SHORT", "tiger-42")
    secrets.save("LONG", "tiger-42-stripe")
    secrets.save("LINES", "anna\nsunshine")
    return secrets.masks()


PIECES = {
    "tiger-42 ": "[secret:SHORT] ",
    "tiger-42-stripe": "[secret:LONG]",
    "tig\x1b[1;31mer-42\x1b[0m.": "[secret:SHORT].",
    "\x1b]8;;http://example.com\x1b\\link\x1b]0;title\x07\x1b(B": "link",
    "anna\nsunshine": "[secret:LINES]",
    "tiger é😀\0\n": "tiger é😀\n",
}


@given(st.lists(st.sampled_from(list(PIECES))), st.integers(1, 40))
def test_output_is_cleaned_alike_however_it_is_cut(secrets, pieces, size):
    raw, cleaner = "".join(pieces).encode(), Cleaner(secrets, careful=True)
    text = "".join(cleaner.feed(raw[at : at + size]) for at in range(0, len(raw), size)) + cleaner.feed(b"", last=True)
    assert text == "".join(map(PIECES.get, pieces))


def test_a_flood_keeps_its_start_and_end_and_no_part_of_a_secret(secrets, tmp_path):
    output = Output(secrets, 100, lambda: tmp_path / "log")
    output.feed(b"first\ntige")
    for _ in range(200):
        output.feed(b"r-42" + b"." * 2**18 + b"tige")
    output.feed(b"r-42\n1%\r100%\r\nlast")
    output.feed(b"")
    kept = (tmp_path / "log").read_text()
    assert kept.startswith("first\n[secret:SHORT]...") and "bytes left out" in kept
    assert len(kept) < LARGEST_FILE * 1.1 and "tige" not in kept and "r-42" not in kept
    assert output.text().endswith("[secret:SHORT]\n100%\nlast")

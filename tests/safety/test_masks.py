"""What the model sees does not depend on whether text of its choosing matches part of a secret."""

import base64
import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.masks import Masks, is_guessable
from brain.core.base.paths import Paths
from brain.core.base.settings import Settings
from brain.core.safety.secrets import Secrets
from brain.features.shell.output import Output
from brain.toolkit.formats.paging import page
from skills.filesystem import editing, reading, searching
from tests.support.server import eventually

KEY, OTHER = "sk-a1B2c3D4e5F6g7H8i9J0kLmN", "sk-Z9y8X7w6V5u4T3s2R1q0PoNm"
PIECES = st.tuples(
    st.sampled_from([KEY, base64.b64encode(KEY.encode()).decode()]), st.integers(0, 26), st.integers(1, 26)
)
GUESSES = PIECES.map(lambda piece: piece[0][piece[1] :][: piece[2]])
AROUND = st.sampled_from(["", "key=", "\n", " ", "\nport"])


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("home"))
    home.create()
    return home


def seen(home, value, guess, place):
    """All that the tools show of a guess, in a world where the secret has this value."""
    masks, path, shown = Masks().plus({value: "KEY"}), home.files / "app.ini", []
    path.write_text(f"key={value}\nport=1 sk-\n")
    output = Output(masks, 400, lambda: home.files / "log")
    output.feed(f"line\n{guess}".encode())
    shown += [output.tail(400), masks.unfinished(masks.apply(guess))]
    output.feed(b"\n")
    shown.append(output.tail(400))
    shown.append(searching.find_text(Paths(home), path, guess, False, "", False, 9, 999, masks))
    for replace_all in (False, True):
        try:
            edit = editing.plan_edit(path, "utf-8", guess, "<>", replace_all, masks)
            shown.append((edit.before, edit.after, edit.count))
        except Problem as problem:
            shown.append(str(problem))
    with contextlib.suppress(Problem):
        shown.append(reading.read_lines(path, "utf-8", reading.Slice(1, None, place + 1, 9, masks)))
    shown.append(masks.apply(page(path.read_text(), place, 312, [value])))
    return shown


@given(AROUND, GUESSES, AROUND, st.integers(0, 35))
def test_two_secrets_cannot_be_told_apart_by_a_part(home, before, guess, after, place):
    assert seen(home, KEY, before + guess + after, place) == seen(home, OTHER, before + guess + after, place)


@given(st.lists(st.sampled_from([KEY, "two\nlines", "\n", "x" * 90, " ", KEY[:9]]), max_size=30), st.integers(1, 400))
def test_a_long_text_is_masked_alike_however_it_is_cut(pieces, size):
    masks, text = Masks().plus({KEY: "KEY", "two\nlines": "TWO"}), "".join(pieces)
    masked = "".join(masks.over(text[at : at + size] for at in range(0, len(text), size)))
    assert masked == text.replace(KEY, "[secret:KEY]").replace("two\nlines", "[secret:TWO]\n")


@pytest.mark.parametrize("value", ["postgres", "Password", "minioadmin", "not-needed", "4711", "12345678", "كلمةالسر"])
def test_words_and_numbers_are_guessable(value):
    assert is_guessable(value)


@pytest.mark.parametrize("value", [KEY, "hunter22", "xKqPwZrT", "abcdefghijklmnop", "abcd efgh ijkl mnop", "4" * 16])
def test_keys_and_passwords_are_masked_in_every_spelling(value):
    masks, raw = Masks().plus({value: "A"}), value.encode()
    assert not is_guessable(value)
    for spelling in (value, raw.hex(), base64.b64encode(raw).decode()):
        assert masks.apply(f"<{spelling}>").replace("=", "") == "<[secret:A]>"


def test_a_pin_cannot_be_found_by_counting(tmp_path):
    secrets = Secrets(home := Home(tmp_path), Settings(home))
    secrets.save("BANK_PIN", "4711")
    assert secrets.mask("4710 4711 4712") == "4710 4711 4712"
    assert secrets.mask("pin=4710 PIN: 4711 spin=4711") == "pin=[secret:BANK_PIN] PIN: [secret:BANK_PIN] spin=4711"
    with secrets.using(["bank_pin"]):
        assert secrets.mask("4710 4711") == "4710 [secret:BANK_PIN]"
    assert secrets.mask("4711") == "4711"


async def test_a_weak_password_spoils_no_text(stopped):
    stopped.env |= {"POSTGRES_PASSWORD": "postgres", "POSTGRES_URL": "postgresql://postgres:postgres@127.0.0.1:1/shop"}
    await stopped.start()
    chat = stopped.chat()
    await chat.use("memory_save", fact="The shop runs on postgres.")
    assert "postgres_query" in await chat.use("tool_search", query="postgres")
    assert "runs on postgres" in await chat.use("memory_search", query="shop")


async def test_a_running_job_and_a_search_confirm_no_guess(stopped):
    stopped.env["SERVICE_API_KEY"] = KEY
    (stopped.workspace / "app.ini").write_text(f"key={KEY}\n")
    await stopped.start()
    chat, tails = stopped.chat(), []
    for guess in (KEY[:6], OTHER[:6]):
        (stopped.files / "guess").write_text(f"ready\n{guess}")
        await chat.use("shell_exec", command="cat guess; rm guess; sleep 60", background=True)
        await eventually(lambda: not (stopped.files / "guess").exists())
        tails.append((await chat.use("shell_jobs")).rpartition(".log")[2])
        assert "No match" in await chat.use("file_grep", pattern=f"key={guess}", path="../app.ini")
    assert tails == ["\nready"] * 2

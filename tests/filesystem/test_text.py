"""The reader, the editor and grep against plain Python, on files as people save them."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.core.base.errors import Problem
from brain.core.base.masks import Masks
from brain.toolkit.formats.decoding import encoding_of
from skills.filesystem import editing, reading, searching, text
from skills.filesystem.reading import Slice, read_lines

FRENCH = "Café crème à Zürich\nprix: 5 € pour l'été\n"
RUSSIAN = "Привет, как дела?\nЭто письмо о встрече.\n"
JAPANESE = "これは日本語の文章です。\n明日は会議があります。\n"
SAVED = [
    (FRENCH, "utf-8", ""),
    (FRENCH, "utf-8", "\ufeff"),
    (FRENCH, "utf-16-le", "\ufeff"),
    (FRENCH, "utf-16-be", "\ufeff"),
    (FRENCH, "cp1252", ""),
    (RUSSIAN, "cp1251", ""),
    (JAPANESE, "shift_jis", ""),
    ("\x1b[31mred\x1b[0m\n\x1b[32m~{ab~}\x1b[0m\n", "utf-8", ""),
]
LINES = st.lists(st.text("aé語😀 :", max_size=70), min_size=1, max_size=20)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("content", "saved_as", "bom"), SAVED)
def test_every_way_of_saving_reads_and_edits_alike(tmp_path, content, saved_as, bom, end):
    def saved(content):
        return (bom + content).replace("\n", end).encode(saved_as)

    path, (one, two) = tmp_path / "a.txt", content.splitlines()
    path.write_bytes(saved(content))
    encoding = encoding_of(saved(content))
    note = "" if saved_as.startswith("utf") else f"\n[The file is not UTF-8, and was taken for {encoding}.]"
    assert read_lines(path, encoding, Slice(1, None, 1, 1000)) == f"1: {one}\n2: {two}{note}"
    assert read_lines(path, encoding, Slice(-1, None, 1, 1000)) == f"2: {two}{note}"
    edit = editing.plan_edit(path, encoding, f"{one[-3:]}\n{two[:3]}", "\\1\nB\nC", False)
    assert edit.content == saved(f"{one[:-3]}\\1\nB\nC{two[3:]}\n")


@given(LINES, st.sampled_from(["utf-8", "utf-16-le"]), st.sampled_from(["\n", "\r\n"]), st.integers(-22, -1))
def test_following_the_notes_gives_the_whole_file(tmp_path_factory, lines, encoding, end, back):
    path = tmp_path_factory.getbasetemp() / "paged.txt"
    path.write_bytes((end.join(lines) + end).encode(encoding))
    with pytest.MonkeyPatch.context() as patch:
        # Tiny sizes put every kind of boundary inside a small file.
        patch.setattr(text, "BLOCK", 512 if end == "\r\n" else 16)
        patch.setattr(reading, "COUNTED_BYTES", 0)
        for offset, expected in ((1, lines), (back, lines[back:])):
            column, seen = 1, {}
            while offset:
                page = read_lines(path, encoding, Slice(offset, None, column, 40))
                for number, line in re.findall(r"^(-?\d+): (.*)$", page, re.M):
                    seen[number] = seen.get(number, "") + line
                note = re.search(r"offset=(-?\d+)(?:, column=(\d+))?", page)
                offset, column = (int(note[1]), int(note[2] or 1)) if note else (0, 1)
            assert list(seen.values()) == expected
        for pattern in ("^a", "é$", r"a\s+", "^$", "[^a]語", "aa|:a", "(?i)A", r"a\ :"):
            with path.open("rb") as file:
                pieces = searching._pieces(text.Text(file, encoding).blocks())
                rows = [row for piece in pieces for row in searching._rows(re.compile(pattern, re.M), *piece)]
            assert rows == [f"{n}: {line}" for n, line in enumerate(lines, 1) if re.search(pattern, line)]


def test_an_edit_keeps_damaged_bytes_and_mixed_line_ends_and_never_guesses(tmp_path):
    path = tmp_path / "a.txt"
    path.write_bytes(b"a\r\nb\n\xff\nxxx\r\n\tc = 1")
    assert editing.plan_edit(path, "utf-8", "a\nb", "A\nB", False).content == b"A\r\nB\n\xff\nxxx\r\n\tc = 1"
    for old, cause in (("xx", "more than once"), ("  c = 1", "other spaces"), ("1: a", "line numbers"), ("", "empty")):
        with pytest.raises(Problem, match=cause):
            editing.plan_edit(path, "utf-8", old, "new", False)
    with pytest.raises(Problem, match="cannot be stored"):
        editing.plan_edit(path, "cp1252", "c", "語", False)


def test_no_cut_splits_a_secret(tmp_path):
    path, secret = tmp_path / "a.txt", "SECRETVALUE"
    path.write_text("." * 50 + secret + "." * 50)
    for column in range(1, 110):
        page = read_lines(path, "utf-8", Slice(1, None, column, 30, Masks().plus({secret: "x"}))).partition("\n")[0]
        assert not re.search("[A-Z]", page)

from pathlib import Path

import pytest

from brain.core.base.errors import Problem
from brain.core.base.home import read_to_change
from brain.features.schedule import heartbeat
from brain.toolkit.formats.decoding import as_text, decode, encoding_of
from skills.filesystem import editing
from skills.filesystem.reading import Slice, read_lines
from skills.spreadsheets import reading
from skills.spreadsheets.specs import Hints, Sheet
from skills.spreadsheets.writing import write

BANK = (Path(__file__).parents[1] / "files" / "bank-cp1252.csv").read_bytes()
EXPORTS = [
    ("cp1252", "Buchungstag;Empfänger;Betrag\n15.01.2026;Bäckerei Müller;-4,50 €\n"),
    ("cp1252", "Fecha;Descripción;Importe\n15/01/2026;NÓMINA COMPAÑÍA;900,00\n"),
    ("cp874", "วันที่,รายการ\n2026-01-15,ชำระค่าไฟฟ้า\n"),
    ("cp1250", "Data;Tytuł;Kwota\n2026-01-15;Opłata za prąd, Łódź;-80,00\n"),
    ("cp1251", "Дата;Описание;Сумма\n15.01.2026;Оплата услуг связи;-80,00\n"),
    ("cp1254", "Tarih;Açıklama;Tutar\n15.01.2026;Doğalgaz faturası ödemesi;-80,00\n"),
    ("cp1256", "التاريخ,البيان,المبلغ\n2026-01-15,فاتورة الكهرباء,-80\n"),
    ("cp932", "日付,摘要,金額\n2026/01/15,電気料金の支払い,-8000\n"),
    ("gbk", "日期,摘要,金额\n2026-01-15,支付电费,-80\n"),
    ("utf-16", "Date\tText\n2026-01-15\tCafé\n"),
    ("ascii", "Join https://t.me/+AbCdEfGh-12 and ~{this~}\n"),
]


@pytest.mark.parametrize(("codec", "text"), EXPORTS)
def test_exports_are_read_in_their_own_language(codec, text):
    assert decode(text.encode(codec)) == text


def test_a_label_counts_unless_a_bom_says_otherwise():
    assert as_text("“5 €”".encode("cp1252"), "ISO-8859-1") == as_text("“5 €”".encode("utf-16"), "koi8-r") == "“5 €”"
    assert as_text("é語".encode()[:-1], whole=False) == "é\ufffd"
    assert decode(bytes(range(256))) is decode(b"%PDF-1.4\n") is None


def test_a_french_export_is_french_and_its_bytes_never_change(tmp_path):
    (path := tmp_path / "bank.csv").write_bytes(BANK)
    assert "PRÉLÈVEMENT ÉLECTRICITÉ" in read_lines(path, encoding_of(BANK), Slice(1, None, 1, 1000))
    assert "HÔTEL DE LA GARE | -120" in reading.read(path, "", "", Hints(), 0, 0, 5000)
    assert editing.encode_like("É\n", BANK, encoding_of(BANK)) == b"\xc9\r\n"
    write(path, path, [Sheet(rows=[["2026-01-19", "CRÈME 5 €", -5.5]])])
    assert path.read_bytes() == (grown := BANK + b"19/01/2026;CR\xc8ME 5 \x80;-5,50\r\n")
    with pytest.raises(Problem, match="cp1252, which lacks '東'"):
        write(path, path, [Sheet(rows=[["20/01/2026", "東京", -1]])])
    assert path.read_bytes() == grown


def test_a_file_that_would_not_encode_back_is_left_alone(tmp_path):
    content = "日付,摘要\n2026/01/15,電気料金の支払いです".encode("cp932") + b"\xfa\x5c\n"  # a letter with two codes
    (path := tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(Problem, match="would alter other bytes"):
        write(path, path, [Sheet(rows=[["a", "b"]])])
    assert path.read_bytes() == content


def test_the_schedule_is_utf8_whatever_it_looks_like(tmp_path):
    text = "## Daily (07:00)\n\nRead https://t.me/+AbCdEfGhIjKlMnOp-x and sum it up.\n"
    (path := tmp_path / "heartbeat.md").write_text(text)
    file = heartbeat.load(path)
    assert file.text == text
    heartbeat.save(path, file._replace(text=text + "Café + thé\n"))
    assert path.read_bytes() == f"{text}Café + thé\n".encode()


def test_own_files_that_are_not_utf8_are_named_and_keep_their_bytes(tmp_path):
    (path := tmp_path / "heartbeat.md").write_bytes(content := "## Daily (07:00)\n\nCafé news\n".encode("cp1252"))
    fault, placed = heartbeat.read((file := heartbeat.load(path)).text)
    assert (fault.line, placed.job.instruction) == (3, "Caf\ufffd news") and "Save the file as UTF-8" in fault.why
    heartbeat.save(path, file._replace(text=file.text + "More\n"))
    assert path.read_bytes() == content + b"More\n"
    with pytest.raises(Problem, match="not UTF-8, so I changed nothing"):
        read_to_change(path)
    path.write_text("## Daily (07:00)\n\nNews\n", "utf-16")
    with pytest.raises(Problem, match="Save it as UTF-8"):
        heartbeat.load(path)

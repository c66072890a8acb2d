import zipfile

import pytest

from brain.core.base.errors import Problem
from tests.spreadsheets.test_kinds import answer, query, read

KIND = "application/vnd.oasis.opendocument.spreadsheet"
NAMES = {"office": "office", "table": "table", "text": "text", "style": "style", "number": "datastyle"}


def row(attributes, text="", repeats=1):
    end = f"><text:p>{text}</text:p></table:table-cell>" if text else "/>"
    return (
        f'<table:table-row table:number-rows-repeated="{repeats}"><table:table-cell {attributes}{end}</table:table-row>'
    )


def ods(folder, *rows, styles=""):
    """A column under the header Amount, whose own style is "plain"."""
    names = " ".join(f'xmlns:{key}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for key, name in NAMES.items())
    header = row('office:value-type="string"', "Amount")
    with zipfile.ZipFile(path := folder / "a.ods", "w") as archive:
        archive.writestr("mimetype", KIND)
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {names}><office:automatic-styles>{styles}</office:automatic-styles>"
            '<office:body><office:spreadsheet><table:table table:name="S">'
            f'<table:table-column table:default-cell-style-name="plain"/>{header}{"".join(rows)}'
            "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return path


def test_durations_of_a_day_or_more(tmp_path):
    spans = ("PT07H30M00S", "PT27H15M00S", "-PT01H00M00S")
    path = ods(tmp_path, *(row(f'office:value-type="time" office:time-value="{span}"', "x") for span in spans))
    assert read(path).endswith("3: 27:15:00\n4: -1:00:00")
    assert answer(path) == "33.75"


def test_text_that_looks_like_a_duration_stays(tmp_path):
    assert read(ods(tmp_path, row('office:value-type="string"', "PT27H15M00S"))).endswith("2: PT27H15M00S")


def test_a_formula_without_a_value_is_named(tmp_path):
    path = ods(tmp_path, row('office:value-type="float" office:value="5"'), row('table:formula="of:=[.A2]*2"'))
    assert "no stored value" in query(path, "SELECT sum(Amount) FROM data")


def test_currencies_in_formats(tmp_path):
    styles = """
        <number:currency-style style:name="euro">
            <number:currency-symbol>€</number:currency-symbol>
        </number:currency-style>
        <number:number-style style:name="positive"><number:text> $</number:text></number:number-style>
        <number:text-style style:name="accounting"><style:map style:apply-style-name="positive"/></number:text-style>
        <style:style style:family="table-cell" style:name="plain" style:data-style-name="euro"/>
        <style:style style:family="table-cell" style:name="parent" style:data-style-name="accounting"/>
        <style:style style:family="table-cell" style:name="child" style:parent-style-name="parent"/>"""
    amount = 'office:value-type="float" office:value="5"'
    path = ods(tmp_path, row(amount, repeats=2), row(f'{amount} table:style-name="child"'), styles=styles)
    with pytest.raises(Problem, match="currencies"):
        answer(path)
    assert query(path, "SELECT Amount_currency, sum(Amount) FROM data GROUP BY 1").endswith("$ | 5\n€ | 10")


def test_indented_xml_whose_cells_have_no_type(tmp_path):
    cell = "<table:table-cell>\n <text:p>a b</text:p>\n <text:p>c</text:p>\n</table:table-cell>"
    path = ods(tmp_path, f"\n<table:table-row>\n {cell}\n</table:table-row>\n")
    assert read(path).endswith("2: a b\\nc")

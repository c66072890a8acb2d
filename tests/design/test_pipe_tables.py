from hypothesis import given
from hypothesis import strategies as st

from brain.toolkit.formats.markdown import PARSER
from brain.toolkit.formats.pipe_tables import align, format_report, lint


def test_columns_line_up_and_all_else_stays():
    code = "```\r\na|b\r\n-|-\r\n```\r\nx | y is prose\r\n\r\n"
    assert align(f"{code}> 名前|n|m\r\n> :-|-:|:-:\r\n> a\\|b|1200|x\r\n") == (
        f"{code}> | 名前 |    n |  m  |\r\n> | :--- | ---: | :-: |\r\n> | a\\|b | 1200 |  x  |\r\n"
    )


def test_faults_are_listed_by_line_and_left_alone():
    text = "| a | b |\n| 1 | 2 |\n\na | b\n-|-\n1 | 2 | 3\n| 1 |"
    assert [fault[:24] for fault in lint(text)] == [
        "Line 1: the header has n",
        "Line 6: 3 cells under a ",
        "Line 7: 1 cells under a ",
    ]
    assert format_report(text).startswith(f"{text}\n\n[Tables with a fault were left")


@given(
    st.lists(st.lists(st.sampled_from(["", "a", "b c", "\\|", "*x*", "`y`", "漢"]), min_size=2, max_size=2), min_size=1)
)
def test_lining_up_changes_no_cell(rows):
    head, *lines = (f"|{'|'.join(row)}|" for row in rows)
    text = "\n".join([head, "|-|-:|", *lines])
    assert PARSER.render(align(text)) == PARSER.render(text)
    assert align(align(text)) == align(text) != text

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.core.base.errors import Problem
from brain.toolkit.pages import Page, Shelf, slug

MARKERS = ("icon", "mode", "project")
CLEAN = "# Morning brief\nmode: workflow\nproject: kitchen\n\nRead the news.\n\n## Then\nmode: terse\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n\n" + CLEAN.replace("brief\n", "brief  \n\n").replace("# Morning", "## Morning"),
        CLEAN.replace("mode: workflow", "- **Mode:** workflow").replace("project: kitchen", "Project : `kitchen`"),
        CLEAN.replace("# Morning brief", '---\ntitle: "Morning brief"\ntags:\n  - a').replace(
            "kitchen", "kitchen\n---"
        ),
        CLEAN.replace("# Morning brief\n", ""),
        CLEAN.replace("# Morning brief\n", "Morning brief\n=====\n"),
        CLEAN.replace("# Morning brief\n", "# Morning brief\n---\n"),
    ],
)
def test_a_page_reads_alike_however_it_was_saved(tmp_path, saved):
    (tmp_path / "Morning brief.md").write_bytes(saved.encode())
    shelf = Shelf(tmp_path, "procedure", MARKERS)
    page = shelf.find("MORNING-brief")
    assert (page.title, page.markers) == ("Morning brief", {"mode": "workflow", "project": "kitchen"})
    assert page.text == "Read the news.\n\n## Then\nmode: terse"
    assert shelf.parse(page.path, shelf.render(page)) == page


LINES = st.sampled_from(["", "---", "===", "# x", "mode: y", "Title: z", "  - icon: é", "words", "\t", "عربي"])


@given(st.text(min_size=1).filter(slug), st.lists(LINES), st.dictionaries(st.sampled_from(MARKERS), st.just("a")))
def test_any_text_stays_text(title, lines, markers):
    shelf, page = Shelf(Path(), "procedure", MARKERS), Page(Path("a.md"), " ".join(title.split()), "", markers)
    page = Page(page.path, page.title, "\n".join(lines).strip(), markers)
    assert shelf.parse(page.path, shelf.render(page)) == page
    assert "/" not in slug(title) and "." not in slug(title) and slug(slug(title)) == slug(title)


def test_a_bad_file_or_name_is_explained(tmp_path):
    shelf = Shelf(tmp_path, "project", ("icon",))
    (tmp_path / "trip-rome.md").write_text("# Café", encoding="utf-16")
    (tmp_path / "trip-oslo.md").write_text("x" * 20_001)
    (tmp_path / "مطبخ.md").write_text("Project: stays text")
    assert shelf.find("3") == shelf.find("مطبخ") and shelf.find("3").text == "Project: stays text"
    for name, cause in (("rome", "as UTF-8"), ("oslo", "20,000"), ("trip", "More than one"), ("../x", "No project")):
        with pytest.raises(Problem, match=cause):
            shelf.find(name).sound()

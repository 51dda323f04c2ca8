"""The review page, in a real browser."""

from types import SimpleNamespace

import pytest

from globalpointer_ner.documents import Document, Span
from globalpointer_ner.web.review import render_review

from support.browser import PHONE, fits_its_window, spoken

MARKUP = "</script><img src=x onerror=alert(1)>"
SHORT = Document(f"🎉 Ann left Oslo {MARKUP}", (Span(2, 5, "person"), Span(11, 15, "person")))
LONG = Document("我在北京大学读书。" * 500, (Span(2702, 2706, MARKUP),))


def row(document, gold, suggested, location):
    return SimpleNamespace(document=document, gold=gold, suggested=suggested, location=location, score=0.75)


@pytest.fixture
def show(page, tmp_path):
    def show(rows):
        (tmp_path / "review.html").write_text(render_review(rows), "utf-8")
        page.goto((tmp_path / "review.html").as_uri())

    return show


def test_each_row_says_what_to_do_and_where_and_shows_its_text(page, show):
    show(
        [
            row(SHORT, SHORT.spans[1], Span(11, 15, "city"), "a.conll:4"),
            row(LONG, LONG.spans[0], None, "b.jsonl:1"),
            row(LONG, None, Span(11, 13, "city"), "b.jsonl:1"),
        ]
    )
    advice = ["1. Change “Oslo” person to “Oslo” city", f"2. Remove “北京大学” {MARKUP}", "3. Add “北京” city"]
    assert page.locator("article h2").all_text_contents() == advice
    assert page.text_content("article .note") == "a.conll:4 · score 0.75" and page.locator("img").count() == 0
    assert page.locator(".line.chosen").all_text_contents() == ["Oslo", "Oslo", "北京大学", "北京"]
    assert all(len(text) < 500 for text in page.locator(".text").all_text_contents())
    assert spoken(page, ".text").startswith(
        "🎉 Ann (person, labelled) left Oslo (person, in question) (city, suggested)"
    )
    page.set_viewport_size(PHONE)
    assert fits_its_window(page)

    page.select_option("#label", "city")
    assert page.locator("article h2").all_text_contents() == [advice[0], advice[2]]
    page.get_by_role("button", name="add").click()
    assert (
        page.locator("article h2").all_text_contents() == [advice[2]] and page.text_content("#count") == "1 of 3 rows"
    )


def test_a_review_with_no_rows_says_so(page, show):
    show([])
    assert page.text_content("#count") == "0 of 0 rows" and page.is_hidden("#more")

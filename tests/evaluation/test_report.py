"""The report, in a real browser."""

import pytest

from support.corpus import write_jsonl
from support.running import gpner

MARKUP = "</script><img src=x onerror=alert(1)>"
LABEL = "<b>&\"'</b>"
CASES = [
    ("Ann is right", "en", [(0, 3, "PER")], [(0, 3, "PER")]),
    ("🎉 Bank of Oslo", "en", [(2, 14, "ORG"), (10, 14, "LOC")], [(2, 14, "ORG"), (10, 14, "PER")]),
    ("我在北京大学", "zh", [(2, 6, "ORG")], [(2, 4, "ORG")]),
    ("زار أحمد القاهرة", "ar", [(4, 8, "PER"), (9, 16, "LOC")], []),
    (MARKUP, "en", [], [(9, 37, LABEL)]),
]


def open_report(page, folder, cases):
    def records(side):
        for text, language, *spans in cases:
            entities = [
                {"start": start, "end": end, "label": label, "score": 0.95} for start, end, label in spans[side]
            ]
            yield {"text": text, "language": language, "entities": entities}

    gold, found = (write_jsonl(folder / name, records(side)) for side, name in enumerate(["gold<i>", "found"]))
    report = folder / "report.html"
    assert gpner("evaluate", "--data", gold, "--predictions", found, "--train", gold, "--report", report).status == 0
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    assert requests == [report.as_uri()]


@pytest.fixture
def report(page, tmp_path):
    open_report(page, tmp_path, CASES)
    return page


def shown(page):
    return [[case[0] for case in CASES].index(text) for text in page.locator("article .text").all_text_contents()]


def test_filters_and_search_choose_the_documents(report):
    assert shown(report) == [1, 2, 3, 4]
    for kind, expected in {
        "wrong label": [1],
        "wrong boundary": [2],
        "missed": [3],
        "spurious": [4],
        "all": [0, 1, 2, 3, 4],
    }.items():
        report.get_by_role("button", name=kind, exact=True).click()
        assert shown(report) == expected
    report.select_option("#label", label="LOC")
    assert shown(report) == [1, 3]
    report.select_option("#language", label="ar")
    assert shown(report) == [3]
    report.select_option("#language", index=0)
    report.fill("#search", "BANK")
    assert shown(report) == [1]


def test_markup_in_texts_and_labels_stays_text(report):
    report.select_option("#label", label=LABEL)
    assert shown(report) == [4] and report.locator("article .anchor").get_attribute("data-label") == LABEL
    assert report.locator("img, td bdi *, h1 *, article b").count() == 0


def test_nested_spans_are_stacked_under_the_right_characters(report):
    lines = report.locator("article").first.locator(".line")
    assert lines.all_text_contents() == ["Bank of ", "Oslo", "Oslo", "Oslo"]
    assert len({round(box["y"] + box["height"]) for box in (lines.nth(n).bounding_box() for n in (1, 2, 3))}) == 3


def test_arabic_runs_from_right_to_left(report):
    first, second = (line.bounding_box()["x"] for line in report.locator("article").nth(2).locator(".line").all())
    assert first > second > report.viewport_size["width"] / 2


def test_scores_and_likely_annotation_errors(report):
    assert report.text_content("#f1") == "36.4"  # 2 correct, of 6 gold and 5 predicted.
    headings = " ".join(report.locator("h2").all_text_contents())
    assert all(
        name in headings for name in ("By language", "Confusion", "Nesting", "In training", "Calibration", "recall")
    )
    assert report.locator("#suspects a").count() == 3
    report.locator("#suspects a").nth(1).click()
    assert shown(report) == [2]


def test_ten_thousand_documents_are_drawn_a_page_at_a_time(page, tmp_path):
    open_report(page, tmp_path, CASES * 2000)
    assert page.text_content("#count") == "8,000 of 10,000 documents" and len(shown(page)) == 40
    page.click("#more")
    assert len(shown(page)) == 80

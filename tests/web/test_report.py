"""The report, in a real browser."""

import random
import shlex
from collections import Counter

import pytest
from sklearn.metrics import precision_recall_curve

from globalpointer_ner.documents import Document, Entity, Span
from globalpointer_ner.evaluation.assessment import assess
from globalpointer_ner.evaluation.breakdown import confusion, slices
from globalpointer_ner.evaluation.mistakes import sort_outcomes
from globalpointer_ner.evaluation.scores import score
from globalpointer_ner.web.report import MOST_SUSPECTS, render_report

from support.browser import PHONE, assert_labels_under_their_words, clipboard, fits_its_window
from support.corpus import write_jsonl
from support.hard_texts import HARD_TO_DRAW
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
SEEN = {"ab", "cd ef"}


def evaluate(page, gold, found, *options):
    report = gold.with_name("report.html")
    result = gpner("evaluate", "--data", gold, "--predictions", found, "--report", report, *options)
    assert result.status == 0, result.err
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    assert requests == [report.as_uri()]


def show(page, folder, documents, predictions, *more, **options):
    result = assess(documents, predictions, options.get("baseline"))
    (folder / "report.html").write_text(render_report("", result, documents, predictions, *more, **options), "utf-8")
    page.goto((folder / "report.html").as_uri())


@pytest.fixture
def report(page, tmp_path):
    def records(side):
        for text, language, *spans in CASES:
            entities = [dict(zip(["start", "end", "label"], key, strict=True), score=0.95) for key in spans[side]]
            yield {"text": text, "language": language, "entities": entities}

    gold, found = (write_jsonl(tmp_path / name, records(side)) for side, name in enumerate(["gold<i>", "found"]))
    evaluate(page, gold, found, "--train", gold)
    return page


class Tangle:
    """Short texts thick with nested and crossing spans, most of whose sure predictions are right."""

    def __init__(self):
        generator, text = random.Random(0), "ab cd ef gh 北京 🎉 ij"

        def spans(most):
            starts = generator.choices(range(len(text) - 6), k=generator.randint(0, most))
            return {Span(start, start + generator.choice([2, 5, 6]), generator.choice("ABC")) for start in starts}

        def guess(gold):
            found = sorted({span for span in gold if generator.random() < 0.8} | spans(4))
            return [Entity(*s.key, "", generator.betavariate(*((4, 1) if s in gold else (2, 3)))) for s in found]

        self.documents = [Document(text, tuple(sorted(spans(4))), language=generator.choice("xy")) for _ in range(120)]
        self.candidates, self.baseline = ([guess(each.spans) for each in self.documents] for _ in range(2))

    def above(self, others, **own):
        return [[each for each in found if each.score > own.get(each.label, others)] for found in self.candidates]


@pytest.fixture
def tangle(page, tmp_path):
    data = Tangle()
    options = {"baseline": data.baseline, "thresholds": dict.fromkeys("ABC", 0.5)}
    show(page, tmp_path, data.documents, data.above(0.5), SEEN, data.candidates, **options)
    return data


def shown(page):
    return [[case[0] for case in CASES].index(text) for text in page.locator("article .text").all_text_contents()]


def rows(page, panel):
    """A table's cells, under its headings."""
    script = "rows => rows.slice(1).map(row => [...row.cells].map(cell => cell.textContent))"
    return page.eval_on_selector_all(f"#{panel} tr", script)


def choose(page, kind):
    page.get_by_role("button", name=kind, exact=True).click()


def set_number(page, field, value):
    page.fill(field, str(value))
    page.press(field, "Enter")


def percent(share):
    return f"{100 * share:.1f}"


def test_filters_choose_the_documents_and_their_entities_stand_out(report):
    assert shown(report) == [1, 2, 3, 4]
    kinds = {"wrong label": [1], "wrong boundary": [2], "missed": [3], "spurious": [4], "all": [0, 1, 2, 3, 4]}
    for kind, expected in kinds.items():
        choose(report, kind)
        assert shown(report) == expected
    report.select_option("#label", label="LOC")
    assert shown(report) == [1, 3]
    report.select_option("#language", label="ar")
    choose(report, "missed")
    shaded = (
        "lines => lines.map(line => [line.textContent, getComputedStyle(line).backgroundColor != 'rgba(0, 0, 0, 0)'])"
    )
    assert report.eval_on_selector_all("article .line", shaded) == [["أحمد", False], ["القاهرة", True]]


def test_search_marks_matches_in_the_text_alone(report):
    for words, expected, marked in [
        ("BANK o", [1], "Bank o"),
        ("京大", [2], "京大"),
        ("(1)", [4], "(1)"),
        ("gold", [], ""),
    ]:
        report.fill("#search", words)
        assert shown(report) == expected and "".join(report.locator("mark").all_text_contents()) == marked


def test_the_address_holds_the_view_through_reloading_going_back_and_sharing(report):
    def state():
        controls = [report.input_value(f"#{name}") for name in ("label", "search", "threshold")]
        return [report.text_content("[aria-pressed=true]"), *controls, report.text_content("#f1"), shown(report)]

    states = [state()]
    for step in (
        lambda: choose(report, "missed"),
        lambda: report.select_option("#label", "PER"),
        lambda: set_number(report, "#threshold", 0.96),
        lambda: report.type("#search", "ann"),
    ):
        step()
        states.append(state())
    assert states[-1] == ["missed", "PER", "ann", "0.96", "0.0", [0]]
    address = report.url
    report.reload()
    for expected in reversed(states):
        assert state() == expected
        report.go_back()
    report.goto(address)
    assert state() == states[-1]
    report.goto(address.partition("#")[0] + "#kind=odd&label=GONE&threshold=7")
    assert state() == states[0]


def test_markup_in_texts_labels_and_names_stays_text(report):
    report.select_option("#label", label=LABEL)
    assert shown(report) == [4] and report.locator("article .anchor").get_attribute("data-label") == LABEL
    assert report.locator("img, bdi *, h1 *, option *").count() == 0
    report.select_option("#scope", label=LABEL)
    set_number(report, "#threshold", 0.99)
    report.click("#copy")
    assert shlex.split(clipboard(report))[-2:] == ["--threshold", f"{LABEL}=0.99"]


def test_the_keyboard_reaches_a_cells_examples_on_a_phone(report):
    report.set_viewport_size(PHONE)
    assert report.text_content("#f1") == "36.4" and fits_its_window(report)  # 2 correct, of 6 gold and 5 predicted.
    report.locator("#confusion tr", has=report.locator("td:first-child", has_text="LOC")).locator("a").first.focus()
    report.keyboard.press("Enter")
    assert shown(report) == [1] and report.evaluate("document.activeElement.id") == "examples"
    report.keyboard.press("Tab")
    report.keyboard.press("Enter")
    assert shown(report) == [1, 2, 3, 4] and fits_its_window(report)


def test_labels_sit_under_their_words_in_any_script_at_any_width(page, tmp_path):
    show(page, tmp_path, HARD_TO_DRAW, [[]] * len(HARD_TO_DRAW))
    for size in ({"width": 1200, "height": 720}, PHONE):
        page.set_viewport_size(size)
        for document, block in zip(HARD_TO_DRAW, page.locator("article .text").all(), strict=True):
            assert_labels_under_their_words(block, document)


def test_scores_and_mistakes_follow_the_threshold(page, tangle):
    def check(predictions):
        result = score(tangle.documents, predictions)
        pairs = zip(tangle.documents, predictions, strict=True)
        outcomes = [outcome for document, found in pairs for outcome in sort_outcomes(document.spans, found)]
        kinds, cells = Counter(outcome.kind for outcome in outcomes), confusion(outcomes)
        assert page.locator("#headline b").all_text_contents() == [
            *(percent(result[name]) for name in ("f1", "precision", "recall")),
            *(str(kinds[kind]) for kind in ("correct", "wrong label", "wrong boundary", "missed", "spurious")),
        ]
        assert page.text_content("#chosen") == f"{len(outcomes) - kinds['correct']} examples"
        names = [*"ABC", None]
        assert [row[1:] for row in rows(page, "confusion")] == [[str(cells[a, b] or "·") for b in names] for a in names]
        sliced = slices(tangle.documents, predictions, SEEN).values()
        tables = [result["labels"], result["languages"], *({n: row.to_json() for n, row in t.items()} for t in sliced)]
        for panel, table in zip(["label", "language", "length", "nesting", "training"], tables, strict=True):
            assert sorted(rows(page, f"by-{panel}")) == sorted(
                [name, *(percent(row[key]) for key in ("precision", "recall", "f1")), str(row["gold"] or "·")]
                for name, row in table.items()
            )
        for kind in ("missed", "spurious"):
            spans = [each.gold or each.predicted for each in outcomes if each.kind == kind]
            counts = Counter(f"{tangle.documents[0].text[span.start : span.end]} {span.label}" for span in spans)
            listed = rows(page, f"often-{kind}")
            assert [int(count) for _, count in listed] == sorted(counts.values(), reverse=True)[:5]
            assert all(counts[name] == int(count) for name, count in listed)

    check(tangle.above(0.5))
    page.press("#slider", "ArrowLeft")
    check(tangle.above(0.49))
    set_number(page, "#threshold", 0.2)
    check(tangle.above(0.2))
    page.select_option("#scope", "B")
    set_number(page, "#threshold", 0.8)
    check(tangle.above(0.2, B=0.8))
    assert page.text_content("#flags") == "--threshold 0.2 --threshold B=0.8"
    page.click("#reset")
    check(tangle.above(0.5))


def test_every_count_leads_to_as_many_examples(page, tangle):
    counts = "#headline a:nth-child(n+4), :is(#confusion, #changes, [id^=often]) a, [id^=by-] td:last-child a"
    follow = """links => links.map(link => {
        link.click();
        return [link.textContent, document.querySelector("#chosen").textContent].map(text => parseInt(text));
    })"""
    followed = page.eval_on_selector_all(counts, follow)
    assert len(followed) > 50 and [count for count, _ in followed] == [examples for _, examples in followed]


def test_what_was_fixed_and_what_broke(page, tangle):
    gold, ours, theirs = (
        {(number, span.key) for number, spans in enumerate(side) for span in spans}
        for side in ([each.spans for each in tangle.documents], tangle.above(0.5), tangle.baseline)
    )
    expected = [gold & ours - theirs, theirs - gold - ours, gold & theirs - ours, ours - gold - theirs]
    assert [int(row[1]) for row in rows(page, "changes")] == list(map(len, expected))


@pytest.mark.parametrize("target", [95, 70])
def test_an_offered_threshold_has_the_most_recall_at_the_wanted_precision(page, tangle, target):
    set_number(page, "#target", target)
    offers = rows(page, "offers")
    for label, (_, threshold, precision, recall) in zip([None, *"ABC"], offers, strict=True):
        result = score(tangle.documents, tangle.above(float(threshold)))
        reached = result["labels"].get(label, result)
        pairs = zip(tangle.documents, tangle.candidates, strict=True)
        own = [
            (Span(*e.key) in each.spans, e.score) for each, found in pairs for e in found if label in (None, e.label)
        ]
        precisions, recalls, _ = precision_recall_curve(*zip(*own, strict=True))
        assert reached["precision"] >= target / 100
        assert reached["correct"] == round(recalls[precisions >= target / 100].max() * sum(hit for hit, _ in own))
        assert [precision, recall] == [percent(reached["precision"]), percent(reached["recall"])]
    page.locator("#offers a").first.click()
    assert page.text_content("#flags") == f"--threshold {offers[0][1]}"
    assert page.text_content("#precision") == offers[0][2] and page.locator("#curve a text").count() > 2


def test_likely_annotation_errors_are_all_there_each_with_its_line_and_gold(page, tmp_path):
    count, gold = MOST_SUSPECTS + 1, tmp_path / "gold.conll"
    gold.write_text("at O\nBank B-ORG\nof I-ORG\nOslo I-ORG\n\n" * count)
    outer = {"start": 3, "end": 15, "label": "ORG", "score": 1}
    inner = [{"start": 11, "end": 15, "label": "LOC", "score": 0.999 - number / 10_000} for number in range(count)]
    records = [{"text": "at Bank of Oslo", "entities": [outer, each]} for each in inner]
    evaluate(page, gold, write_jsonl(tmp_path / "found.jsonl", records))

    assert f"{MOST_SUSPECTS} of {count}" in page.text_content("#suspects")
    page.click("#suspects button")
    expected = [["Oslo LOC", "Bank of Oslo ORG", f"{gold}:{5 * number + 4}"] for number in range(count)]
    assert [row[1:] for row in rows(page, "suspects")] == expected
    assert page.locator("article").count() == 40
    page.click("#more")
    assert page.locator("article").count() == 80
    page.locator("#suspects a").nth(2).click()
    assert page.text_content("#count") == f"1 of {count} documents"
    assert page.locator("article li").all_text_contents() == [
        f"spurious · predicted LOC “Oslo” (score 0.999) · {gold}:14"
    ]


def test_of_a_long_document_only_the_passages_with_chosen_entities_are_drawn(page, tmp_path):
    text = "🎉 Ann left Oslo. " * 3000
    gold = [Span(start + 2, start + 5, "PER") for start in range(0, len(text), 17)]
    show(page, tmp_path, [Document(text, tuple(gold))], [gold[:2500] + gold[2501:]])
    assert page.locator("article").count() == 1 and page.locator(".line.chosen").all_text_contents() == ["Ann"]
    assert page.is_hidden("#threshold-bar")  # These predictions have no scores.
    page.get_by_text("whole document").click()
    drawn = "".join(page.locator("article .text").all_text_contents())
    assert text.startswith(drawn) and len(drawn) > 10_000 and page.is_visible("#more")


def test_a_report_with_no_entities_at_all_opens(page, tmp_path):
    show(page, tmp_path, [Document("quiet", ())], [[]], None, [[]], thresholds={"PER": 0.5})
    choose(page, "all")
    assert page.text_content("#f1") == "0.0" and page.text_content("article .text") == "quiet"

"""The report, in a real browser."""

import random
import shlex
from collections import Counter
from itertools import combinations
from urllib.parse import unquote

import pytest
from sklearn.metrics import precision_recall_curve

from globalpointer_ner.documents import Document, Entity, Span
from globalpointer_ner.evaluation.candidates import Candidates
from globalpointer_ner.evaluation.evaluate import Evaluation
from globalpointer_ner.evaluation.mistakes import sort_outcomes
from globalpointer_ner.evaluation.scores import score
from globalpointer_ner.inference.decoding import Candidate, Nesting, decode
from globalpointer_ner.web.report import render_report

from support.breakdown import confusion, slices
from support.browser import PHONE, assert_labels_under_their_words, clipboard, fits_its_window, spoken
from support.corpus import write_jsonl
from support.hard_texts import HARD_TO_DRAW, ambiguous_documents
from support.running import gpner
from support.taggers import tagger_file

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


def show(page, folder, documents, predictions, baseline=None, **options):
    html = render_report("", Evaluation(documents, predictions, baseline), **options)
    (folder / "report.html").write_text(html, "utf-8")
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
    candidates = Candidates(data.candidates, dict.fromkeys("ABC", 0.5))
    show(page, tmp_path, data.documents, data.above(0.5), data.baseline, candidates=candidates, training_mentions=SEEN)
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


def percent(fraction):
    return f"{100 * fraction:.1f}"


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


def test_a_new_search_looks_in_every_document_and_says_what_later_filters_hide(report):
    report.fill("#search", "ann")
    assert shown(report) == [0]  # It has no mistake.
    report.locator("#label-issues a").first.click()
    assert len(shown(report)) == 1
    report.fill("#search", "is")
    assert shown(report) == [0]
    choose(report, "mistakes")
    assert shown(report) == []
    report.get_by_text("the search finds 1").click()
    assert shown(report) == [0]


def test_search_finds_words_whatever_their_case_accents_or_line_breaks(page, tmp_path):
    written = {
        "sao paulo": "São\r\n  Paulo",
        "JOSÉ": "jose\u0301",
        "strasse": "Straße",
        "istanbul": "İSTANBUL",
        "lodz": "Łódź",
        "οδος": "ΟΔΌΣ",
        "berlin": "Ber-\nlin",
        "北京": "北\n京",
        "احمد": "أَحْمَد",
    }
    documents = [Document(f"🎉 ﬁne {words} .", ()) for words in written.values()]
    show(page, tmp_path, documents, [[]] * len(documents))
    for typed, words in written.items():
        page.fill("#search", typed)
        assert page.locator("article mark").all_text_contents() == [words]


def test_the_address_holds_the_view_through_reloading_going_back_and_sharing(report):
    def state():
        controls = [report.input_value(f"#{name}") for name in ("label", "search", "threshold")]
        return [report.text_content("[aria-pressed=true]"), *controls, report.text_content("#f1"), shown(report)]

    states = [state()]
    for step in (
        lambda: report.type("#search", "ann"),
        lambda: choose(report, "missed"),
        lambda: report.select_option("#label", "PER"),
        lambda: set_number(report, "#threshold", 0.96),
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
    report.go_back()
    report.keyboard.press("Enter")  # On the same link again.
    assert shown(report) == [1]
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
    page.press("#threshold", "ArrowDown")
    assert page.text_content("#flags") == "--threshold 0.2 --threshold B=0.79"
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


def test_fixed_and_broke_list_only_places_where_one_side_is_right_each_with_the_baselines_answer(page, tmp_path):
    def write(name, score, cases):
        spans = ([{"start": 0, "end": case[0], "label": case[1], "score": score}] if case else [] for case in cases)
        return write_jsonl(tmp_path / name, ({"text": f"New Town {n}", "entities": e} for n, e in enumerate(spans)))

    right, short, other = (8, "LOC"), (3, "LOC"), (8, "ORG")
    gold, ours, theirs = zip(
        (right, right, other),
        (right, short, right),
        (None, None, other),
        (None, other, None),
        (right, other, short),  # From here on, both are wrong.
        (right, None, other),
        (right, other, None),
        (None, short, other),
        strict=True,
    )
    baseline = write("older.jsonl", 0.6, theirs)
    evaluate(page, write("gold.jsonl", 1, gold), write("ours.jsonl", 0.8, ours), "--baseline", baseline)
    assert [row[1] for row in rows(page, "changes")] == ["1"] * 4 and page.get_by_text(str(baseline)).first.is_visible()

    def lines(kind):
        choose(page, kind)
        return [line.rpartition(" · ")[0] for line in page.locator("article li").all_text_contents()]

    assert lines("fixed") == [
        "correct · gold LOC “New Town” (score 0.800) · baseline ORG “New Town” (score 0.600)",
        "no longer predicted · baseline ORG “New Town” (score 0.600)",
    ]
    assert lines("broke") == [
        "wrong boundary · gold LOC “New Town” · predicted LOC “New” (score 0.800)"
        " · baseline LOC “New Town” (score 0.600)",
        "spurious · predicted ORG “New Town” (score 0.800) · baseline nothing",
    ]


@pytest.mark.parametrize(("measure", "target"), [("precision", 95), ("precision", 70), ("recall", 60)])
def test_an_offered_threshold_is_the_best_that_reaches_what_is_wanted(page, tangle, measure, target):
    page.select_option("#measure", measure)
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
        recalls = (recalls * sum(hit for hit, _ in own)).round() / reached["gold"]
        if measure == "precision":
            assert reached["recall"] == pytest.approx(recalls[precisions >= target / 100].max())
        else:
            assert reached["precision"] == pytest.approx(precisions[recalls >= target / 100].max())
        assert reached[measure] >= target / 100
        assert [precision, recall] == [percent(reached["precision"]), percent(reached["recall"])]
    page.locator("#offers a").first.click()
    assert page.text_content("#flags") == f"--threshold {offers[0][1]}"
    assert page.text_content("#precision") == offers[0][2]


def test_the_page_has_the_commands_intervals_and_each_labels_difference(page, tmp_path):
    data = Tangle()
    without_b = data.above(0.5, B=1)
    show(page, tmp_path, data.documents, without_b, data.above(0.5))
    result = Evaluation(data.documents, without_b, data.above(0.5)).to_json()

    def interval(bounds, sign=""):
        return " to ".join(f"{100 * bound:{sign}.1f}" for bound in bounds)

    assert f"recall {interval(result['recall_interval'])}" in page.text_content(".as-evaluated")
    assert rows(page, "intervals") == [
        [label, *(interval(row[f"{name}_interval"]) for name in ("precision", "recall", "f1"))]
        for label, row in result["labels"].items()
    ]
    a, b, _ = rows(page, "differences")
    lost = result["baseline"]["labels"]["B"]
    assert b == ["B", percent(lost["f1"]), f"worse -{percent(lost['f1'])}", interval(lost["difference_interval"], "+")]
    assert a[2] == "+0.0"
    page.set_viewport_size(PHONE)
    assert fits_its_window(page)


def test_a_recall_that_is_out_of_reach_is_offered_as_the_most_that_there_is(page, tangle):
    page.select_option("#measure", "recall")
    set_number(page, "#target", 100)
    assert rows(page, "offers")[0][3] == f"only {percent(score(tangle.documents, tangle.candidates)['recall'])}"


def test_the_curves_numbers_are_clear_of_each_other_and_of_its_marks(page, tangle):
    for scope in ["", *"ABC"]:
        page.select_option("#scope", scope)
        numbers, marks = (
            page.eval_on_selector_all(f"#curve {part}", "all => all.map(each => each.getBoundingClientRect().toJSON())")
            for part in ("text", "circle")
        )
        assert page.locator("#curve a text").count() > 2
        for a, b in [*combinations(numbers, 2), *((number, mark) for number in numbers for mark in marks)]:
            assert (
                a["right"] <= b["left"] or b["right"] <= a["left"] or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]
            )


@pytest.mark.parametrize(("decoding", "limited"), [("flat", False), ("nested", False), ("nested", True), ("all", True)])
def test_the_page_settles_overlaps_after_thresholds_as_the_model_does(page, tmp_path, decoding, limited):
    data = Tangle()
    inside, together, across = [("A", "B"), ("C", "C")], [("A", "C"), ("C", "A")], [("B", "C"), ("C", "B")]
    numbered = (frozenset((ord(one), ord(other)) for one, other in pairs) for pairs in (inside, together, across))
    nesting = Nesting(*numbered) if limited else None
    # Nobody annotated C in every third text, yet its candidates displace others there.
    documents = [
        each if n % 3 else Document(each.text, tuple(s for s in each.spans if s.label != "C"), labels=frozenset("AB"))
        for n, each in enumerate(data.documents)
    ]

    def decoded(spans):
        kept = decode([Candidate(s.start, s.end - 1, ord(s.label), s.score) for s in spans], decoding, nesting)
        return [Entity(each.first, each.last + 1, chr(each.label), "", each.score) for each in kept]

    rules = {"nesting": inside, "sharing": together, "crossing": across} if limited else {}
    candidates = Candidates(data.candidates, dict.fromkeys("ABC", 0.5), decoding=decoding, **rules)
    show(page, tmp_path, documents, [*map(decoded, data.above(0.5))], candidates=candidates)
    page.goto(f"{page.url}#threshold=0.1&threshold.B=0.9")
    expected = Evaluation(documents, [*map(decoded, data.above(0.1, B=0.9))]).labels
    assert [row[:3] for row in rows(page, "by-label")] == [
        [label, percent(counts.precision), percent(counts.recall)] for label, counts in expected.items()
    ]


def test_the_pages_flags_give_through_the_command_just_what_it_promised_on_a_flat_model(
    page, tmp_path, chinese_arabic_model
):
    gold = write_jsonl(tmp_path / "gold.jsonl", ambiguous_documents(200, seed=2))
    command = ["evaluate", "--model", chinese_arabic_model, "--data", gold, "--json"]
    assert gpner(*command, "--report", tmp_path / "report.html").json() == gpner(*command).json()
    page.goto((tmp_path / "report.html").as_uri())
    for measure, target, scope in [("precision", 70, ""), ("recall", 50, ""), ("recall", 90, "ORG")]:
        page.select_option("#scope", scope)
        page.select_option("#measure", measure)
        set_number(page, "#target", target)
        offers = [row for row in rows(page, "offers") if row[0] != "every label" and row[1] != "out of reach"]
        page.locator("#offers a").last.click()
        result = gpner(*command, *shlex.split(page.text_content("#flags"))).json()
        figures = {name: [percent(row["precision"]), percent(row["recall"])] for name, row in result["labels"].items()}
        assert {row[0]: row[1:3] for row in rows(page, "by-label")} == figures
        assert len(offers) >= (1 if scope else 2)
        for label, _, *promised in offers:
            assert promised == figures[label] and result["labels"][label][measure] >= target / 100


def test_a_tagger_without_logits_has_a_report_without_thresholds(page, tmp_path):
    gold = write_jsonl(tmp_path / "gold.jsonl", [Document("Ann left Oslo", (Span(0, 3, "PER"), Span(9, 13, "PER")))])
    rules = tagger_file(tmp_path, "- words: {PER: [Ann, left]}")
    assert gpner("evaluate", "--model", rules, "--data", gold, "--report", tmp_path / "report.html").status == 0
    page.goto((tmp_path / "report.html").as_uri())
    assert page.text_content("#f1") == "50.0" and page.is_hidden("#threshold-bar")
    assert page.locator("#calibration, #label-issues").count() == 0
    assert spoken(page, "article .text") == (
        "Ann (PER, correct) left (PER, predicted, spurious) Oslo (PER, gold, not found)"
    )


def test_likely_annotation_errors_are_all_there_each_with_its_line_and_gold(page, tmp_path):
    count, gold = 501, tmp_path / "gold.conll"
    gold.write_text("at O\nBank B-ORG\nof I-ORG\nOslo I-ORG\n\n" * count)
    outer = {"start": 3, "end": 15, "label": "ORG", "score": 1}
    inner = [{"start": 11, "end": 15, "label": "LOC", "score": 0.999 - number / 10_000} for number in range(count)]
    records = [{"text": "at Bank of Oslo", "entities": [outer, each]} for each in inner]
    evaluate(page, gold, write_jsonl(tmp_path / "found.jsonl", records))

    assert f"500 of {count}" in page.text_content("#label-issues")
    page.click("#label-issues button")
    expected = [["Oslo LOC", "Bank of Oslo ORG", f"{gold}:{5 * number + 4}"] for number in range(count)]
    assert [row[1:] for row in rows(page, "label-issues")] == expected
    assert page.locator("article").count() == 40
    page.click("#more")
    assert page.locator("article").count() == 80
    page.set_viewport_size(PHONE)
    assert page.eval_on_selector("#label-issues .scroll", "box => box.scrollWidth <= box.clientWidth")
    page.locator("#label-issues a").nth(2).click()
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
    show(page, tmp_path, [Document("quiet", ())], [[]], candidates=Candidates([[]], {"PER": 0.5}))
    choose(page, "all")
    assert page.text_content("#f1") == "0.0" and page.text_content("article .text") == "quiet"


def test_renamed_labels_keep_the_likely_errors_but_no_threshold_even_if_none_passed_it(page, tmp_path):
    gold = write_jsonl(tmp_path / "gold.jsonl", [Document("😀 Ann left Oslo", (Span(11, 15, "LOC"),))])
    entities = [
        {"start": 2, "end": 5, "label": "PER", "score": 0.95},
        {"start": 11, "end": 15, "label": "GPE", "score": 0.2},
    ]
    found = write_jsonl(tmp_path / "found.jsonl", [{"text": "😀 Ann left Oslo", "entities": entities}])

    evaluate(page, gold, found, "--rename-label", "GPE=LOC", "--threshold", "0.5")

    assert page.is_hidden("#threshold-bar")
    page.locator("#label-issues a").first.click()
    assert "2–5" in unquote(page.url)


def test_overlaps_are_measured_in_code_points(page, tmp_path):
    text = "𠮷𠮷 abc"
    show(page, tmp_path, [Document(text, (Span(0, 6, "X"),))], [[Span(0, 2, "X"), Span(3, 6, "X")]])
    assert [row[0] for row in rows(page, "often-spurious")] == ["𠮷𠮷 X"]


def test_the_page_says_how_many_texts_the_baseline_failed_on(page, tmp_path):
    documents = [Document(text, (Span(0, 3, "PER"),)) for text in ("Ann left", "Kai came")]
    show(page, tmp_path, documents, [each.spans for each in documents], [documents[0].spans, None])
    assert page.text_content("p.worse").endswith("flatters the model: 1.")


@pytest.mark.parametrize(("value", "key"), [("0.995", "ArrowUp"), ("0.001", "ArrowDown")])
def test_an_arrow_key_never_moves_the_threshold_the_other_way(page, tangle, value, key):
    set_number(page, "#threshold", value)
    page.press("#threshold", key)
    assert page.input_value("#threshold") == value

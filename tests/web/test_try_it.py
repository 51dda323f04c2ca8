"""The try-it page, in a real browser against a real server."""

import json

import pytest

from globalpointer_ner import Entity, Recognizer
from globalpointer_ner.server import Limits, create_app

from support.browser import (
    PHONE,
    assert_labels_under_their_words,
    clipboard,
    fits_its_window,
    labels_are_inside_the_window,
    spoken,
)
from support.corpus import ROOT
from support.hard_texts import HARD_TO_DRAW, marked
from support.serving import Echo, app_server

MARKUP = "<img src=x onerror=alert(1)>"


class Knowing(Echo):
    """Knows the texts that are hard to draw, and marks any other whole."""

    def __init__(self):
        super().__init__([MARKUP, *sorted({span.label for each in HARD_TO_DRAW for span in each.spans})])
        self.known = {each.text: each.spans for each in HARD_TO_DRAW}

    def entities(self, text):
        if text not in self.known:
            return super().entities(text)
        return [Entity(*span.key, text[span.start : span.end], 0.5) for span in self.known[text]]


@pytest.fixture
def knowing(page):
    model = Knowing()
    with app_server(create_app(model, Limits(max_bytes=20_000))) as address:
        page.goto(address)
        yield model
        model.going.set()


def find(page, text):
    page.fill("#text", text)
    page.press("#text", "Control+Enter")
    wait(page)


def wait(page):
    page.wait_for_selector("#working", state="hidden")


def test_labels_sit_under_their_words_in_any_script_at_any_width(page, knowing):
    for document in HARD_TO_DRAW:
        find(page, document.text)
        for size in ({"width": 1200, "height": 720}, PHONE):
            page.set_viewport_size(size)
            assert_labels_under_their_words(page.locator("#result .text"), document)
            assert fits_its_window(page)


def test_markup_stays_text(page, knowing):
    text = "🎉 </textarea><script>alert(1)</script>"
    find(page, text)
    assert page.text_content("#result .line") == text
    assert page.get_attribute("#result .anchor", "data-label") == MARKUP
    assert page.locator("img, #result script, #json *").count() == 0


def test_work_shows_and_no_message_outlives_its_text(page, knowing):
    find(page, "long " * 5000)
    assert "20,000 bytes" in page.text_content("#status")
    page.click("#copy")
    page.get_by_role("button", name="Nothing to copy").wait_for()

    knowing.going.clear()
    text = "A long page 🎉. " * 200
    page.fill("#text", text)
    page.click("#find")
    assert page.is_visible("#working") and page.text_content("#status") == "Working on 3,000 characters…"
    knowing.going.set()
    wait(page)
    assert page.text_content("#status") == "1 entity found" and page.text_content("#result") == text

    find(page, " ")
    assert "some text" in page.text_content("#status") and page.text_content("#result") == ""


def test_a_slow_answer_gives_way_to_a_later_text(page, knowing):
    knowing.going.clear()
    for text in ("first", "second"):
        page.fill("#text", text)
        page.click("#find")
    knowing.going.set()
    wait(page)
    assert page.text_content("#result") == "second"


def test_a_stopped_server_is_said_in_words(page):
    with app_server(create_app(Knowing())) as address:
        page.goto(address)
    find(page, "Ann")
    assert "did not answer" in page.text_content("#status")


def test_the_keyboard_moves_a_real_models_threshold_and_copies_the_json(page):
    recognizer, text = Recognizer.load(ROOT / "tests/stored/v1/export"), "Mira Voss works at Bank of Oslo in Zed ."
    (own,) = recognizer.predict([text])
    threshold = sum(sorted(entity.score for entity in own)[:2]) / 2
    strict = [entity for entity in own if entity.score > threshold]
    assert len(own) > len(strict) > 0

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
            wait(page)

    def drawn():
        return sorted(page.eval_on_selector_all("#result [data-label]", "all => all.map(each => each.dataset.label)"))

    with app_server(create_app(recognizer)) as address:
        page.goto(address)
        page.keyboard.type(text)
        press("Tab", "Enter")
        assert drawn() == sorted(entity.label for entity in own)
        with page.expect_request("**/predict") as sent:
            press("Tab", "End")
        assert sent.value.post_data_json["threshold"] == 0.99 and page.input_value("#threshold") == "0.99"
        press("Tab")
        page.keyboard.type(str(threshold))
        press("Enter")
        assert drawn() == sorted(entity.label for entity in strict)
        press("Tab", "Enter", "Tab", "Enter")
        page.get_by_role("button", name="Copied").wait_for()
    (copied,) = json.loads(clipboard(page))["predictions"]
    assert copied["text"] == text
    assert [(each["start"], each["end"], each["label"]) for each in copied["entities"]] == [each.key for each in own]


def test_a_real_models_chinese_and_arabic_entities_are_drawn_and_spoken(page, chinese_arabic_model):
    with app_server(create_app(Recognizer.load(chinese_arabic_model))) as address:
        page.goto(address)
        page.set_viewport_size(PHONE)
        for document, heard in [
            (marked("他看见海淀区了。", "zh", LOC="海淀区"), "他看见海淀区 (LOC)了。"),
            (marked("رأيت ليلى هنا", "ar", PER="ليلى"), "رأيت ليلى (PER) هنا"),
        ]:
            find(page, document.text)
            assert_labels_under_their_words(page.locator("#result .text"), document)
            assert spoken(page, "#result .text") == heard


def test_the_threshold_field_steps_clears_and_is_applied_before_copying(page):
    class Tuned(Echo):
        def predict(self, texts, *, threshold=None):
            return [[Entity(0, 1, "THING", text[0], threshold or 0.5)] for text in texts]

    model = Tuned()
    model.thresholds = {"THING": 0.4213}
    with app_server(create_app(model)) as address:
        page.goto(address)
        find(page, "Ann")
        page.fill("#threshold", "7")
        page.click("#reset-threshold")
        assert page.input_value("#threshold") == ""
        for key, expected in [("ArrowDown", "0.41"), ("ArrowUp", "0.42"), ("ArrowUp", "0.43")]:
            page.press("#threshold", key)
            assert page.input_value("#threshold") == expected
        page.fill("#threshold", "")
        page.type("#threshold", "0.125")
        page.click("#copy")
        page.get_by_role("button", name="Copied").wait_for()
    assert json.loads(clipboard(page))["predictions"][0]["entities"][0]["score"] == 0.125


def test_an_old_result_is_marked_as_old_and_a_reload_keeps_the_text(page, knowing):
    find(page, "first")
    page.fill("#text", "second")
    assert "has changed" in page.text_content("#status") and page.is_visible(".stale #result")
    page.reload()
    wait(page)
    assert page.input_value("#text") == page.text_content("#result") == "second" and page.is_hidden(".stale")
    assert page.is_hidden("#threshold")  # This tagger has none.


def test_a_long_arabic_paragraph_keeps_its_direction_where_a_passage_starts_with_a_latin_word(page, knowing):
    find(page, "قالت الشركة في بيان لها. " + "Calder وصلت إلى بيروت اليوم. " * 70)
    starts_on_the_right = """blocks => blocks.map(block => {
        const range = new Range(), text = document.createTreeWalker(block, NodeFilter.SHOW_TEXT).nextNode();
        range.setStart(text, 0);
        range.setEnd(text, 1);
        return range.getBoundingClientRect().left > innerWidth / 2;
    })"""
    sides = page.eval_on_selector_all("#result .text", starts_on_the_right)
    assert len(sides) > 2 and all(sides)


@pytest.mark.parametrize("word", ["ab ", "في "])
@pytest.mark.parametrize("label", ["programming_language_or_framework", "NAME_OF_A_LAW_OR_TREATY_" * 4])
def test_long_labels_stay_on_a_phones_screen(page, word, label):
    class EveryWord(Echo):
        def entities(self, text):
            return [Entity(at, at + 2, self.labels[0], text[at : at + 2], 0.5) for at in range(0, len(text), 3)]

    with app_server(create_app(EveryWord([label]))) as address:
        page.goto(address)
        find(page, word * 20)
    page.set_viewport_size(PHONE)
    assert labels_are_inside_the_window(page) and fits_its_window(page)
    assert page.locator("[data-label]").first.get_attribute("data-label").replace("\n", "") == label

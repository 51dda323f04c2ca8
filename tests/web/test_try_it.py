"""The try-it page, in a real browser against a real server."""

import json

import pytest

from globalpointer_ner import Entity, Recognizer
from globalpointer_ner.server import Limits, create_app

from support.browser import PHONE, assert_labels_under_their_words, clipboard, fits_its_window
from support.corpus import ROOT
from support.hard_texts import HARD_TO_DRAW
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
    assert "20,000 bytes" in page.text_content("#status") and page.is_disabled("#copy")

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

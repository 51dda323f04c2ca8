"""Real Chromium, and where it draws spans."""

import shutil

import pytest

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
PHONE = {"width": 360, "height": 720}

# Where a block of text has its labels and its characters, and where a copy with nothing drawn on it has its characters.
_LAYOUT = """block => {
  const boxesIn = node => {
    const boxes = [], walker = document.createTreeWalker(node, NodeFilter.SHOW_TEXT), range = new Range();
    for (let text; text = walker.nextNode();) {
      let unit = 0;
      for (const character of text.data) {
        range.setStart(text, unit);
        range.setEnd(text, unit += character.length);
        boxes.push(range.getBoundingClientRect().toJSON());
      }
    }
    return boxes;
  };
  const plain = block.cloneNode();
  plain.textContent = block.textContent;
  block.after(plain);
  const layout = {plain: boxesIn(plain), drawn: boxesIn(block), labels: {}};
  for (const anchor of block.querySelectorAll("[data-label]")) {
    const box = anchor.getBoundingClientRect(), style = getComputedStyle(anchor, "::after");
    const left = box.left + parseFloat(style.left), top = box.top + parseFloat(style.top);
    layout.labels[anchor.dataset.label] = {left, top, right: left + parseFloat(style.width)};
  }
  plain.remove();
  return layout;
}"""

_LABELS_INSIDE = """async anchors => {
  for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
  return anchors.length > 0 && anchors.every(anchor => {
    const style = getComputedStyle(anchor, "::after");
    const left = anchor.getBoundingClientRect().left + parseFloat(style.left);
    return left >= 0 && left + parseFloat(style.width) <= document.documentElement.clientWidth;
  });
}"""


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: while Playwright runs, no other test can start an event loop."""
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture
def page(browser):
    """A script error, or a dialog that injected markup opened, fails the test."""
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        yield page
    assert faults == []


def assert_labels_under_their_words(block, document):
    """Drawing moves no character, and each label, which must be one span's alone, is under it and clear of the rest."""
    assert block.text_content() == document.text
    layout = block.evaluate(_LAYOUT)
    boxes, labels = layout["drawn"], layout["labels"]
    for character, drawn, plain in zip(document.text, boxes, layout["plain"], strict=True):
        assert not character.isalnum() or abs(drawn["left"] - plain["left"]) < 4, (character, document.text)
    assert sorted(labels) == sorted(span.label for span in document.spans)
    for span in document.spans:
        label = labels.pop(span.label)
        line = max(box["bottom"] for box in boxes if box["bottom"] <= label["top"] + 1)
        own = [box for box in boxes[span.start : span.end] if line - 8 < box["bottom"] <= line]
        covered = sum(max(0, min(box["right"], label["right"]) - max(box["left"], label["left"])) for box in own)
        assert covered > 0.6 * min(label["right"] - label["left"], sum(box["width"] for box in own)), span
        for other in labels.values():
            beside = label["right"] <= other["left"] or other["right"] <= label["left"]
            assert beside or abs(label["top"] - other["top"]) >= 12, span


def fits_its_window(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def spoken(page, selector):
    """The text that the browser gives a screen reader for an element."""
    session = page.context.new_cdp_session(page)
    root = session.send("DOM.getDocument")["root"]["nodeId"]
    element = session.send("DOM.querySelector", {"nodeId": root, "selector": selector})
    nodes = session.send("Accessibility.queryAXTree", element | {"role": "StaticText"})["nodes"]
    return "".join(node["name"]["value"] for node in nodes if not node["ignored"]).strip("\u200e\u200f")


def labels_are_inside_the_window(page):
    return page.eval_on_selector_all("[data-label]", _LABELS_INSIDE)


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")

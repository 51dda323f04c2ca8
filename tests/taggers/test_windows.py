from hypothesis import given
from hypothesis import strategies as st

from globalpointer_ner.taggers.windows import split_text


@given(st.text("ab .\n。北", max_size=400), st.integers(16, 120))
def test_windows_fit_and_own_every_visible_character_once(text, size):
    windows = split_text(text, size)
    owned = [offset for window in windows for offset in window.own if not text[offset].isspace()]
    assert owned == [offset for offset, character in enumerate(text) if not character.isspace()]
    for window in windows:
        end = window.start + len(window.text)
        assert len(window.text) <= size
        assert window.text == text[window.start : end]
        assert window.start <= window.own.start
        assert end >= min(len(text), window.own.stop + size // 4 * 2 // 3)

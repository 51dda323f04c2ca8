import sys

import pytest

from globalpointer_ner.errors import shell_quote


@pytest.mark.parametrize(
    ("platform", "word", "quoted"),
    [
        ("linux", "my runs/a.yaml", "'my runs/a.yaml'"),
        ("win32", r"my runs\a.yaml", r'"my runs\a.yaml"'),
        ("win32", r"runs\a.yaml", r"runs\a.yaml"),
    ],
)
def test_a_word_is_quoted_for_the_system_s_shell(monkeypatch, platform, word, quoted):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        found = shell_quote(word)
    assert found == quoted

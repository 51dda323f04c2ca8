import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from globalpointer_ner.config.yaml_text import bare_keys, dump_yaml, parse_yaml
from globalpointer_ner.errors import ConfigError

LOOK_ALIKES = ["no", "On", "2e-5", "1E5", "007", "0o17", "1_0", "1:30", "2031-05-01", "~", "", "<<", "=", "a\x85b"]
TEXTS = st.sampled_from(LOOK_ALIKES) | st.text() | st.text("019.e+-_:?#' \n\u2028")
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXTS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXTS, inner, max_size=4),
    max_leaves=12,
)


@given(VALUES)
@example({text: [text, 2e-5, 1e20] for text in LOOK_ALIKES})
def test_what_is_written_reads_back_equal_here_and_in_plain_pyyaml(value):
    line = dump_yaml(value, inline=True)
    assert len(line.splitlines()) == 1
    for written in (dump_yaml({"key": value}), f"key: {line}\n"):
        assert repr(parse_yaml(written.encode(), "a.yaml")[0]) == repr(yaml.safe_load(written)) == repr({"key": value})


def test_globs_and_dataset_names_need_no_quotes_between_brackets():
    written = "{train: [part?.csv, a/*.txt],\n\tdev: dataset:sample:dev}"

    assert parse_yaml(written, "a.yaml")[0] == {"train": ["part?.csv", "a/*.txt"], "dev": "dataset:sample:dev"}


def test_a_key_with_nothing_after_it_is_told_from_null():
    _, root = parse_yaml("vat: null\nrdrop:  # off?\nadversary: {}\nname: ''\ndata:\n  dev:\nlast:", "a.yaml")

    assert bare_keys(root) == {"rdrop": 2, "last": 7}


def test_names_that_look_like_dates_or_codes_stay_names():
    written = "[2031-05-01, 007, 0x1F, no, on, =, 1:30, 0, -3, 1_000, 2e-5, 0.5, true, ~]"
    expected = ["2031-05-01", "007", "0x1F", "no", "on", "=", "1:30", 0, -3, 1000, 0.00002, 0.5, True, None]

    assert parse_yaml(written, "a.yaml")[0] == expected


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (b"a: &a {x: 1}\nb:\n  <<: *a\n  y: 1\n  y: 2\n", "a.yaml:5: invalid YAML: `y` appears twice"),
        ("a: 1\nb: Köln\n".encode("latin-1"), "a.yaml:2: is not UTF-8"),
    ],
)
def test_a_fault_is_given_its_line(written, message):
    with pytest.raises(ConfigError, match=message):
        parse_yaml(written, "a.yaml")

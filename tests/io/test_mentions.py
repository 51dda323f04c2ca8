import pytest

from globalpointer_ner.io.mentions import Mention, align_mentions


def marked(text, *mentions):
    alignment = align_mentions(text, [Mention(*mention.rsplit("/", 1)) for mention in mentions])
    return [f"{span.start}:{text[span.start : span.end]}/{span.label}" for span in alignment.spans]


@pytest.mark.parametrize(
    ("text", "mentions", "expected"),
    [
        ("Oslo, Oslofjord and Oslo's", ["Oslo/LOC"], ["0:Oslo/LOC", "20:Oslo/LOC"]),
        ("Tell us about the US", ["US/LOC"], ["18:US/LOC"]),
        ("MIRA\n VOSS met Straße", ["Mira Voss/PER", "STRASSE/LOC"], ["0:MIRA\n VOSS/PER", "15:Straße/LOC"]),
        ("AT&T and O\u2019Neil", ["AT & T/ORG", "O'Neil/PER"], ["0:AT&T/ORG", "9:O\u2019Neil/PER"]),
        ("Jose\u0301 left", ["José/PER"], ["0:Jose\u0301/PER"]),
        ("José and Jose\u0301", ["Jose/PER"], []),
        ("Mira Voss left. Mira came", ["Mira/PER", "Mira Voss/PER"], ["0:Mira Voss/PER", "16:Mira/PER"]),
        ("Bank of Alta", ["Alta/LOC", "Bank of Alta/ORG"], ["0:Bank of Alta/ORG", "8:Alta/LOC"]),
        ("Alder left Alder", ["Alder/PER", "Alder/LOC"], ["0:Alder/PER", "11:Alder/LOC"]),
        ("2031年去北京的IBM公司", ["北京/LOC", "IBM/ORG"], ["6:北京/LOC", "9:IBM/ORG"]),
        ("นายสมชายไปน่าน", ["สมชาย/PER"], ["3:สมชาย/PER"]),
        ("부산에 동부산", ["부산/LOC"], ["0:부산/LOC"]),
        ("سافر لمصر", ["مصر/LOC"], ["6:مصر/LOC"]),
        ("रामायण राम", ["राम/PER"], ["7:राम/PER"]),
        ("C++ (C++11) a.c", ["C++/X", ".*/X"], ["0:C++/X", "5:C++/X"]),
    ],
)
def test_mentions_are_found_as_whole_words(text, mentions, expected):
    assert marked(text, *mentions) == expected


def test_those_not_found_are_counted_once():
    mentions = [Mention("Lima", "LOC"), Mention("Lima", "LOC"), Mention(" ", "LOC"), Mention("Mira", "PER")]

    assert align_mentions("Mira left", mentions).not_found == (Mention("Lima", "LOC"), Mention("", "LOC"))

from globalpointer_ner import Document, Span
from globalpointer_ner.annotation.doubts import Doubt
from globalpointer_ner.annotation.written_labels import with_written_labels


def test_rows_use_the_label_names_of_their_own_file():
    mapping = {"city": "LOC", "country": "LOC", "person": "PER"}
    spans = (Span(0, 4, "city"), Span(5, 9, "city"), Span(10, 14, "country"), Span(15, 18, "person"))
    written = [Document("Oslo Lima Peru Ann Bo", spans, file="a"), Document("Oslo Bo", (Span(0, 4, "LOC"),), file="b")]
    rows = [
        (0, "wrong label", Span(15, 18, "PER"), Span(15, 18, "LOC")),
        (0, "wrong boundary", Span(10, 14, "LOC"), Span(10, 18, "LOC")),
        (1, "missing", None, Span(5, 7, "LOC")),
    ]
    restored = with_written_labels([Doubt(number, None, *row, 0.5) for number, *row in rows], written, mapping)
    assert [each.advice() for each in restored] == [
        'wrong label: "Ann" person → "Ann" city',
        'wrong boundary: "Peru" country → "Peru Ann" country',
        'missing: "Bo" LOC',
    ]

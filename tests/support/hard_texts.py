"""Texts in several scripts that are hard to draw, with model-labelled spans. No label comes twice in one text."""

import random

from globalpointer_ner.documents import Document, Span


def marked(text, language, **mentions):
    spans = [Span(text.index(words), text.index(words) + len(words), label) for label, words in mentions.items()]
    return Document(text, tuple(spans), language=language)


HARD_TO_DRAW = [
    marked("The Bank of New Oslo hired Ann", "en", ORG="Bank of New Oslo", LOC="New Oslo", CITY="Oslo", PER="Ann"),
    marked("王芳在北京大学读书，住在海淀区。", "zh", PER="王芳", ORG="北京大学", CITY="北京", LOC="海淀区"),
    marked("🎉👩‍👩‍👧 Mira 🇳🇴 left 𠮷野家 for Oslo 🎉", "en", PER="Mira", FLAG="🇳🇴", ORG="𠮷野家", LOC="Oslo"),
    marked("زار أحمد شركة Calder Foods في القاهرة", "ar", PER="أحمد", ORG="Calder Foods", LOC="القاهرة"),
    marked(
        "Ann met דוד לוי משה at בנק Oslo ישראל today", "he", PER="דוד לוי", KIN="משה", ORG="בנק Oslo ישראל", LOC="Oslo"
    ),
    marked(
        "דנה עובדת ב-Brightline Capital מאז 2021 בחיפה",
        "he",
        PER="דנה",
        ORG="Brightline Capital",
        YEAR="2021",
        LOC="חיפה",
    ),
    marked(
        "Omar said وصلت ليلى إلى بيروت\nثم سافرت مع Kai Berg إلى عمان",
        "ar",
        PER="ليلى",
        LOC="بيروت",
        KIN="Kai Berg",
        CITY="عمان",
    ),
    marked("בין 1990-1995 עלה 3.5% ל-$12,000", "he", FROM="1990", TO="1995", RATE="3.5%", SUM="$12,000"),
    marked("واللبنانيون بين 1990-1995 وفي ١٢/٠٣/٢٠٢١", "ar", LOC="لبنان", FROM="1990", TO="1995", DATE="١٢/٠٣/٢٠٢١"),
]

# Each name with the chances that it is labelled PER, LOC and ORG.
_NAMES = {
    "zh": {
        "王芳": (1, 0, 0),
        "海淀区": (0, 1, 0),
        "北京": (0, 6, 4),
        "中山": (4, 3, 3),
        "李宁": (5, 0, 5),
        "长城": (0, 3, 7),
    },
    "ar": {"ليلى": (1, 0, 0), "بيروت": (0, 1, 0), "جدة": (2, 8, 0), "النصر": (2, 2, 6)},
}
_FRAMES = {
    "zh": ["我说{}很好。", "{}来了。", "他看见{}了。", "今天{}在这里。"],
    "ar": ["رأيت {} هنا", "{} هناك", "هذه {} ."],
}


def ambiguous_documents(count, seed):
    """Chinese and Arabic sentences with one name each, most of which have now one label and now another."""
    generator = random.Random(seed)
    documents = []
    for language in generator.choices(list(_NAMES), k=count):
        name, chances = generator.choice(list(_NAMES[language].items()))
        (label,) = generator.choices(["PER", "LOC", "ORG"], chances)
        documents.append(marked(generator.choice(_FRAMES[language]).format(name), language, **{label: name}))
    return documents

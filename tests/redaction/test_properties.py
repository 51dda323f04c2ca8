"""Random documents in every format, read back with the standard library's parsers."""

import csv
import html
import io
import json
import random
import re
from html.parser import HTMLParser

import pytest

NAMES = ["Mira Voss", "Józef Bąk", "Åsa Lindqvist", "Zoë Okafor"]
WORDS = [
    "the",
    "mirror",
    "café",
    "1,50",
    '"so"',
    "a;b",
    "it's",
    "x<y",
    "R&D",
    "=1+1",
    "50%",
    "back\\",
    "🎉",
    "北京",
    "{",
    "\t",
]
PLACEHOLDER = re.compile(r"\[PER \d\]")


def random_text(generator, name):
    """A text with the name in some of its forms, and the same text with a `§` for each."""
    first, last = name.split()
    forms = [name, first, last, last.upper(), name.lower(), f"{last} {first}"]
    items = [name, *generator.choices(forms, k=2)]
    generator.shuffle(items)
    fillers = [" ".join(generator.choices([*WORDS, "\n", "\r\n"], k=3)) for _ in items]
    text = "".join(f"{item} and {filler} or " for item, filler in zip(items, fillers, strict=True))
    return text, "".join(f"§ and {filler} or " for filler in fillers)


def as_text(texts, generator):
    return "\r\n".join(texts)


def as_jsonl(texts, generator):
    settings = {"ensure_ascii": generator.random() < 0.5, "separators": generator.choice([(",", ":"), (" , ", ": ")])}
    lines = (json.dumps({"n": 1.0, "text": text, "more": [{"copy": text}]}, **settings) for text in texts)
    return generator.choice(["\n", "\r\n"]).join(lines).replace("\\u00a7", "§")


def as_csv(texts, generator):
    stream = io.StringIO()
    quoting = generator.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    writer = csv.writer(stream, delimiter=generator.choice(",;\t"), quoting=quoting)
    writer.writerows([["id", "text", "copy"], *(["007", text, text] for text in texts)])
    return stream.getvalue()


def as_html(texts, generator):
    frames = ["<p>{}</p>\r\n", '<img alt="{}">', "<!-- {} -->", "<title>{}</title>", "<script>f('{}')</script>"]
    return "".join(generator.choice(frames).format(html.escape(text)) for text in texts)


@pytest.mark.parametrize("write", [as_text, as_jsonl, as_csv, as_html])
@pytest.mark.parametrize("seed", range(15))
def test_the_copy_is_the_file_that_placeholders_for_the_names_would_have_given(redacted, write, seed):
    generator = random.Random(seed)
    texts, expected = zip(*(random_text(generator, name) for name in generator.sample(NAMES, 3)), strict=True)
    name = {as_text: "a.txt", as_jsonl: "a.jsonl", as_csv: "a.csv", as_html: "a.html"}[write]

    copy = redacted(write(texts, random.Random(seed)), NAMES, name)

    assert PLACEHOLDER.sub("§", copy) == write(expected, random.Random(seed))


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags = []
        self.text = ""
        self.feed(source)
        self.close()

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, attributes))

    def handle_endtag(self, tag):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("seed", range(30))
def test_no_name_survives_being_cut_by_tags_and_spelt_with_references(redacted, seed):
    generator = random.Random(seed)
    text, expected = random_text(generator, generator.choice(NAMES))

    def spelt(character):
        written = generator.choice([html.escape(character)] * 4 + [f"&#{ord(character)};", f"&#x{ord(character):x};"])
        return generator.choice(["{}"] * 5 + ["<b>{}</b>", '<span class="a">{}</span>', "{}<wbr>"]).format(written)

    source = "".join(map(spelt, text))

    copy = Page(redacted(source, NAMES, "a.html"))

    assert PLACEHOLDER.sub("§", copy.text) == expected
    assert copy.tags == Page(source).tags


@pytest.mark.parametrize("seed", range(30))
def test_in_broken_markup_a_mask_covers_each_name_and_nothing_else(redacted, seed):
    generator = random.Random(seed)
    scraps = [
        "<",
        ">",
        "<b",
        "<p ",
        "</p>",
        '"',
        "'",
        "=",
        "<!--",
        "-->",
        "<script>",
        "</script>",
        "&",
        "\\",
        "\n",
        "a=",
    ]
    pieces = generator.choices([*scraps, " Voss ", " mira "], k=60)
    text = "Mira Voss. " + "".join(pieces)

    copy = redacted(text, style="mask")

    assert copy.replace("*", " ") == re.sub("(?i)voss|mira", "    ", text)

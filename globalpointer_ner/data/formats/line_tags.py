"""A file of sentences beside a file of their tags, line for line."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path

from globalpointer_ner.data.files import Line, numbered_lines, open_text
from globalpointer_ner.data.reading import Reading
from globalpointer_ner.data.tags import join_words, tags_to_spans
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError


def read_line_tags(lines: Iterable[Line], tags_file: str, reading: Reading) -> Iterator[Document]:
    """Whatever follows a tab on a line of tags, such as an intent, is not a tag."""
    with open_text(Path(tags_file).expanduser(), reading.source.encoding, reading.findings) as stream:
        pairs = zip_longest(lines, numbered_lines(stream, tags_file), fillvalue=(0, ""))
        for number, ((_, line), (_, tag_line)) in enumerate(pairs, 1):
            words = [word for word in line.rstrip("\r\n").split(" ") if word]
            tags = [reading.source.rename_tags.get(tag, tag) for tag in tag_line.split("\t")[0].split()]
            location, tag_location = reading.at(number), f"{tags_file}:{number}"
            try:
                if len(words) != len(tags):
                    message = f"{len(words)} words, but {len(tags)} tags in {tag_location}"
                    raise DataError(message, location, "The two files must agree line for line.")
                text, offsets = join_words(words)
                spans = tags_to_spans(tags, offsets, [tag_location] * len(tags))
            except DataError as error:
                reading.findings.fail(error)
            else:
                if words:
                    yield Document(text, reading.tidy(text, spans, location), location=location)

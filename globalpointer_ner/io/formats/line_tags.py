"""A file of sentences beside a file of their tags, line for line."""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.entities import entities_from_tags
from globalpointer_ner.io.files import File, numbered_lines, open_text
from globalpointer_ner.io.reading import SCHEME, Reading
from globalpointer_ner.io.words import CompactOffsets, join_words


def fits(file: File, reading: Reading) -> bool:
    return bool(reading.source.tags)


def read(file: File, reading: Reading) -> Iterator[Document]:
    """A document for each line. Whatever follows a tab on a line of tags, such as an intent, is not a tag."""
    if not (tags_file := reading.source.tags):
        raise DataError("has no file of tags", reading.name, "Name it with the `tags` option.")
    reading.say(f"a sentence a line, with {SCHEME} tags in {tags_file}")
    with open_text(Path(tags_file).expanduser(), reading.source.encoding) as stream:
        pairs = zip_longest(file.lines(), numbered_lines(stream, tags_file), fillvalue=(0, ""))
        for number, ((_, line), (_, tag_line)) in enumerate(pairs, 1):
            words = [word for word in line.rstrip("\r\n").split(" ") if word]
            location = reading.at(number)
            tag_location = f"{tags_file}:{number}"
            try:
                tags = [reading.tag_name(tag, tag_location) for tag in tag_line.split("\t")[0].split()]
                if len(words) != len(tags):
                    message = f"{len(words)} words, but {len(tags)} tags in {tag_location}"
                    raise DataError(message, location, "The two files must agree line for line.")
                text, offsets = join_words(words)
                entities = entities_from_tags(reading, text, [tags], offsets, [tag_location] * len(tags))
            except DataError as error:
                reading.findings.fail(error)
            else:
                if words:
                    yield Document(
                        text,
                        entities.spans,
                        location=location,
                        complete=entities.complete,
                        words=CompactOffsets(offsets),
                    )

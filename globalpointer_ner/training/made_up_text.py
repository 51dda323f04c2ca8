"""Text to replay where the `start_from` model's own training text is not at hand. See `methods/retention.py`."""

import random
from functools import partial

import regex
import tokenizers

from globalpointer_ner.documents import Document
from globalpointer_ner.encoding.characters import UNSPACED
from globalpointer_ner.training.augmentation import excerpt

MADE_TEXTS = 2000
MADE_CHARACTERS = 400
# The fraction of words that are drawn at random, and the fraction of those that get a capital they did not have.
RANDOM_WORDS = 0.5
CAPITALISED = 0.15
_WORD = regex.compile(rf"[{UNSPACED}]|[\p{{L}}\p{{M}}]+")


def made_up_text(documents: list[Document], backend: tokenizers.Tokenizer) -> list[Document]:
    """The documents again and again, with words of the encoder's vocabulary in place of many of their own.

    It is nonsense, yet it makes a model show its whole range of answers (Krishna et al., 2020).
    """
    pieces = backend.decode_batch([[number] for number in range(backend.get_vocab_size())])
    words = [piece.strip() for piece in pieces if _WORD.fullmatch(piece.strip())]
    generator = random.Random(0)

    def replaced(document: Document, match: regex.Match[str]) -> str:
        # A mention is always replaced, or the earlier model would go on teaching what its label corrects.
        mentioned = any(span.start < match.end() and match.start() < span.end for span in document.spans)
        if not mentioned and generator.random() > RANDOM_WORDS:
            return match[0]
        # Vocabularies list common pieces first.
        word = words[int(len(words) * generator.random() ** 2)]
        return word.capitalize() if match[0][0].isupper() or generator.random() < CAPITALISED else word

    made = []
    for document in generator.choices(documents, k=MADE_TEXTS):
        start = generator.randrange(max(1, len(document.text) - MADE_CHARACTERS))
        part = excerpt(document, start, start + MADE_CHARACTERS)
        made.append(Document(_WORD.sub(partial(replaced, part), part.text)))
    return made

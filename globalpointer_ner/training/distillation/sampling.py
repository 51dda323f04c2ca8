"""An even sample of a stream of raw text."""

import heapq
from collections.abc import Iterable

from globalpointer_ner.corpus.duplicates import KEY_BITS, ScoredTexts, text_key
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import logger
from globalpointer_ner.training.planning.presets import count_tokens


def sample(documents: Iterable[Document], held_out: ScoredTexts, max_tokens: int) -> list[Document]:
    """Distinct texts from all over the stream, less those of dev and test. Only the kept ones take memory.

    The texts with the lowest hashes are kept, so the sample does not depend on their order.
    """
    heap: list[tuple[float, str]] = []
    kept: set[str] = set()
    tokens = 0
    leaks = 0
    # A hash is a fraction of its range, so this limit on it is also about the fraction of the text that is kept.
    max_hash = 1.0
    for text in (document.text for document in documents if document.text.strip()):
        if text in held_out:
            leaks += 1
        elif text not in kept and (hashed := text_key(text) / 2**KEY_BITS) < max_hash:
            heapq.heappush(heap, (-hashed, text))
            kept.add(text)
            tokens += count_tokens([Document(text)])
            while tokens > max_tokens and len(heap) > 1:
                negated_hash, dropped = heapq.heappop(heap)
                max_hash = -negated_hash
                kept.remove(dropped)
                tokens -= count_tokens([Document(dropped)])
    if leaks:
        logger.info("%s raw texts are left out, as they are held-out or test text.", f"{leaks:,}")
    if max_hash < 1:
        logger.info("There is time for %s texts, about %.2g%% of the raw text.", f"{len(heap):,}", 100 * max_hash)
    return [Document(text) for _, text in sorted(heap)]

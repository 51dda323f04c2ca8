"""Join a subword tokenizer's pieces back into words, in data that was saved after tokenising."""

import re
from collections.abc import Sequence

from globalpointer_ner.errors import Findings

_SPECIAL_TOKENS = frozenset({"[CLS]", "[SEP]", "[PAD]", "<s>", "</s>", "<pad>"})
_WORD_PIECE = re.compile(r"##\w+")


def join_pieces(tokens: Sequence[str], location: str, findings: Findings) -> tuple[Sequence[str], Sequence[int]]:
    """The words that the tokens make, and the index of each one's first token. Plain words stay as they are."""
    is_wrapped = len(tokens) > 2 and tokens[0] in _SPECIAL_TOKENS and tokens[-1] in _SPECIAL_TOKENS
    # SentencePiece and byte-level BPE mark where a word starts, and WordPiece marks where one goes on.
    marked = sum(token.startswith("Ġ") for token in tokens)
    # Ġ is also a Maltese letter.
    marker = "Ġ" if (is_wrapped and marked) or marked > max(2, len(tokens) / 2) else None
    if len(tokens) > 1 and tokens[is_wrapped].startswith("▁"):
        marker = "▁"
    if not (is_wrapped or marker or any(map(_WORD_PIECE.fullmatch, tokens[1:]))):
        return tokens, range(len(tokens))
    words: list[str] = []
    firsts = []
    for index, token in enumerate(tokens):
        if is_wrapped and token in _SPECIAL_TOKENS:
            continue
        continues = not token.startswith(marker) if marker else _WORD_PIECE.fullmatch(token)
        if continues and words:
            words[-1] += token if marker else token.removeprefix("##")
        else:
            words.append(token.removeprefix(marker or ""))
            firsts.append(index)
    message = (
        "the tokens are word pieces. They are joined, with the first one's tag, and special tokens are left out; "
        "what the tokenizer changed, such as case, cannot be restored"
    )
    findings.warn("word pieces", location, message)
    return words, firsts

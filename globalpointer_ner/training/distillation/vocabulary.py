"""Make a model smaller by dropping the word pieces of alphabets that its text never uses."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path

import tokenizers
from safetensors.torch import load, save_file

from globalpointer_ner.storage.model_files import CHECKSUMS_FILE, own_files, publish
from globalpointer_ner.storage.model_folder import TOKENIZER_FILE

# A smaller saving is not worth a vocabulary unlike the encoder's.
MIN_SAVING = 0.2
# The name of the word embeddings in a BERT, and in a BiLSTM.
_TABLES = ("embeddings.word_embeddings.weight", "word_embeddings.weight")


def trim_vocabulary(folder: Path, texts: Iterable[str]) -> None:
    """Drop the pieces that have a letter which `texts` never use. Single characters stay, so any text is still spelt.

    Only WordPiece can lose pieces so simply. Any other model is left as it is.
    """
    tokenizer = json.loads((folder / TOKENIZER_FILE).read_bytes())
    if tokenizer["model"]["type"] != "WordPiece":
        return
    normaliser = tokenizers.Tokenizer.from_file(str(folder / TOKENIZER_FILE)).normalizer
    seen: set[str] = set()
    for text in texts:
        seen.update(text)
    written = "".join(character for character in seen if character.isprintable())
    written += written.lower() + written.upper()
    letters = {*map(chr, range(128)), *written, *(normaliser.normalize_str(written) if normaliser else "")}
    vocabulary = tokenizer["model"]["vocab"]
    # Special tokens keep their numbers, which other files name.
    last_special = max(token["id"] for token in tokenizer["added_tokens"])
    kept = [
        piece
        for piece in sorted(vocabulary, key=vocabulary.get)
        if vocabulary[piece] <= last_special or len(piece.removeprefix("##")) == 1 or letters.issuperset(piece)
    ]
    # Not mapped: Windows cannot rename a folder while a file in it is open.
    weights = load((folder / "model.safetensors").read_bytes())
    table = next((name for name in _TABLES if name in weights), None)
    if table is None or len(kept) > (1 - MIN_SAVING) * len(vocabulary):
        return
    weights[table] = weights[table][[vocabulary[piece] for piece in kept]]
    tokenizer["model"]["vocab"] = {piece: number for number, piece in enumerate(kept)}
    config = json.loads((folder / "config.json").read_bytes()) | {"vocab_size": len(kept)}
    with publish(folder) as draft:
        for file in own_files(folder):
            if file.name not in (CHECKSUMS_FILE, "model.safetensors", "vocab.txt"):
                shutil.copyfile(file, draft / file.name)
        save_file(weights, draft / "model.safetensors", {"format": "pt"})
        (draft / TOKENIZER_FILE).write_text(json.dumps(tokenizer, ensure_ascii=False), encoding="utf-8")
        (draft / "config.json").write_text(json.dumps(config, indent=2), encoding="utf-8")

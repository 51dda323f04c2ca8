"""An encoder's configuration and tokenizer, by hub name or folder, before any weights are read."""

import re
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import tokenizers

from globalpointer_ner.errors import ModelError, first_line
from globalpointer_ner.storage.model_folder import is_hub_name

# These count positions from one past the padding id, so two of their position embeddings are never used.
_OFFSET_POSITIONS = {"roberta", "xlm-roberta", "xlm-roberta-xl", "camembert", "mpnet", "longformer", "data2vec-text"}


@dataclass(frozen=True)
class Pretrained:
    """`config` and `tokenizer` are transformers' objects; `backend` is our own copy of the tokenizer's core."""

    name: str
    config: Any
    tokenizer: Any
    backend: tokenizers.Tokenizer

    @property
    def position_limit(self) -> int:
        positions = getattr(self.config, "max_position_embeddings", None) or 512
        return int(positions - 2 if self.config.model_type in _OFFSET_POSITIONS else positions)

    @property
    def width(self) -> int:
        return int(self.config.hidden_size)

    @property
    def revision(self) -> str | None:
        """The hub's commit, which names the folder that its files are cached in. None for a folder of the user's."""
        from huggingface_hub import try_to_load_from_cache

        cached = try_to_load_from_cache(self.name, "config.json") if is_hub_name(self.name) else None
        return Path(cached).parent.name if isinstance(cached, str) else None


def load_pretrained(name: str) -> Pretrained:
    if not is_hub_name(name):
        name = str(Path(name).expanduser())
        if not (Path(name) / "config.json").is_file():
            raise ModelError("is not an encoder folder: it has no config.json", name, "Check `model.encoder`.")

    from transformers import AutoConfig, AutoTokenizer

    try:
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        backend = tokenizers.Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    except Exception as error:  # Network, hub and parser errors share no base class.
        if re.search("sentencepiece|protobuf|tiktoken", str(error), re.IGNORECASE) and (missing := _missing_packages()):
            message = f"this encoder's tokenizer needs {' and '.join(missing)}"
            raise ModelError(message, name, f"Run: pip install {' '.join(missing)}") from None
        raise ModelError(
            f"cannot load this encoder: {first_line(error)}",
            name,
            "Check the name at huggingface.co and your connection, or set `model.encoder` to a folder.",
        ) from None
    if backend.get_vocab_size() <= len(tokenizer.all_special_tokens) + 1:
        raise ModelError("has no tokenizer files", name, "Copy tokenizer.json or vocab.txt into the encoder's folder.")
    if config.is_encoder_decoder:
        raise ModelError(f"is an encoder-decoder ({config.model_type})", name, "Choose a BERT-style encoder.")
    return Pretrained(name, config, tokenizer, backend)


def _missing_packages() -> list[str]:
    """Of those that read a SentencePiece vocabulary."""
    return [name for name in ("sentencepiece", "protobuf") if not any(metadata.distributions(name=name))]

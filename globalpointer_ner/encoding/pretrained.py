"""An encoder's configuration and tokenizer, by hub name or folder, before any weights are read."""

import re
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any

import tokenizers

from globalpointer_ner.errors import ModelError, first_line
from globalpointer_ner.storage.hub import BILSTM_PREFIX, login_hint, names_hub_encoder
from globalpointer_ner.storage.model_folder import CARD_FILE

# These count positions from one past the padding id, so two of their position embeddings are never used.
_OFFSET_POSITIONS = {"roberta", "xlm-roberta", "xlm-roberta-xl", "camembert", "mpnet", "longformer", "data2vec-text"}


@dataclass(frozen=True)
class Pretrained:
    """A pretrained encoder, apart from its weights.

    Attributes:
        config: transformers' configuration.
        tokenizer: transformers' tokenizer.
        backend: Our own copy of the tokenizer's core.
        revision: The hub's commit that these came from, and that the weights must come from. None for a folder.
    """

    name: str
    config: Any
    tokenizer: Any
    backend: tokenizers.Tokenizer
    revision: str | None = None

    @property
    def source(self) -> str:
        """The name on the hub, or the folder, that its files come from."""
        return self.name.removeprefix(BILSTM_PREFIX)

    @property
    def is_new_bilstm(self) -> bool:
        """Whether it takes only the tokenizer and word embeddings from its `source`."""
        return self.name.startswith(BILSTM_PREFIX)

    @property
    def position_limit(self) -> int:
        positions = getattr(self.config, "max_position_embeddings", None) or 512
        return int(positions - 2 if self.config.model_type in _OFFSET_POSITIONS else positions)

    @property
    def width(self) -> int:
        return int(self.config.hidden_size)

    def licence(self) -> str | None:
        """The licence that the encoder's card names, if it has a card within reach."""
        from huggingface_hub import hf_hub_download, metadata_load

        try:
            card = Path(self.source) / CARD_FILE
            if self.revision:
                card = Path(hf_hub_download(self.source, CARD_FILE, revision=self.revision))
            licence = (metadata_load(card) or {}).get("license")
        except Exception:  # Network, hub and parser errors share no base class, and none is worth a run.
            return None
        return licence if isinstance(licence, str) else None


def load_pretrained(name: str, revision: str | None = None) -> Pretrained:
    """The encoder in a folder or on the hub. `revision` is a commit there; without one, it is the latest."""
    if name.startswith(BILSTM_PREFIX):
        return _bilstm_on(load_pretrained(name.removeprefix(BILSTM_PREFIX), revision))
    on_hub = names_hub_encoder(name)
    if not on_hub:
        revision = None
        name = str(Path(name).expanduser())
        if not (Path(name) / "config.json").is_file():
            raise ModelError("is not an encoder folder: it has no config.json", name, "Check `model.encoder`.")

    from transformers import AutoConfig, AutoTokenizer

    import globalpointer_ner.storage.bilstm_config  # noqa: F401  So that `AutoConfig` reads a trained BiLSTM's folder.

    try:
        config = AutoConfig.from_pretrained(name, revision=revision, trust_remote_code=False)
        if on_hub and not revision:
            revision = _cached_commit(name)
        tokenizer = AutoTokenizer.from_pretrained(name, revision=revision, trust_remote_code=False)
        backend = tokenizers.Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    except Exception as error:  # Network, hub and parser errors share no base class.
        if re.search("sentencepiece|protobuf|tiktoken", str(error), re.IGNORECASE) and (missing := _missing_packages()):
            message = f"this encoder's tokenizer needs {' and '.join(missing)}"
            raise ModelError(message, name, f"Run: pip install {' '.join(missing)}") from None
        hint = "Check the name at huggingface.co and your connection, or set `model.encoder` to a folder."
        raise ModelError(f"cannot load this encoder: {first_line(error)}", name, login_hint(error) or hint) from None
    if backend.get_vocab_size() <= len(tokenizer.all_special_tokens) + 1:
        raise ModelError("has no tokenizer files", name, "Copy tokenizer.json or vocab.txt into the encoder's folder.")
    if config.is_encoder_decoder:
        raise ModelError(f"is an encoder-decoder ({config.model_type})", name, "Choose a BERT-style encoder.")
    return Pretrained(name, config, tokenizer, backend, revision)


def _bilstm_on(source: Pretrained) -> Pretrained:
    from globalpointer_ner.storage.bilstm_config import BiLstmConfig

    return replace(source, name=BILSTM_PREFIX + source.name, config=BiLstmConfig(vocab_size=source.config.vocab_size))


def _cached_commit(name: str) -> str | None:
    """The commit that was just read, which names its folder in the hub's cache."""
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(name, "config.json")
    return Path(cached).parent.name if isinstance(cached, str) else None


def _missing_packages() -> list[str]:
    """The packages that reading a SentencePiece vocabulary needs, and that are not installed."""
    return [name for name in ("sentencepiece", "protobuf") if not any(metadata.distributions(name=name))]

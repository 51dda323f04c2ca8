"""Names on the Hugging Face hub, and its refusals."""

import re
from pathlib import Path

# `bilstm:NAME` names a new BiLSTM encoder, with the tokenizer and word embeddings of the encoder NAME.
BILSTM_PREFIX = "bilstm:"


def names_hub_encoder(name: str) -> bool:
    """Whether an encoder's name is for the hub: it has the form `owner/model`, and no folder here has that path."""
    return re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name) is not None and not Path(name).exists()


def login_hint(error: BaseException | None) -> str | None:
    """What to do if the hub refused a gated model. None for any other error."""
    from huggingface_hub.errors import GatedRepoError

    while error and not isinstance(error, GatedRepoError):  # transformers wraps it.
        error = error.__cause__ or error.__context__
    if error is None:
        return None
    return "This model is gated. Accept its terms on its page at huggingface.co, then log in: hf auth login"

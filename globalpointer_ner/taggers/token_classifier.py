"""Run a Hugging Face token-classification model over whole texts, in overlapping windows."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModelForTokenClassification

from globalpointer_ner.chunking import chunked
from globalpointer_ner.encoding.pretrained import Pretrained
from globalpointer_ner.errors import ModelError, first_line
from globalpointer_ner.nn.devices import choose_device, using_threads
from globalpointer_ner.nn.encoder import quietly, without_conversion
from globalpointer_ner.storage.digests import digest

# Models that can read more were seldom fine-tuned on more.
_MAX_WINDOW_TOKENS = 512
_BATCH_TOKENS = 1024


class ClassifiedText(NamedTuple):
    """Each token's character offsets, and its probabilities, `[token, tag]`."""

    offsets: list[tuple[int, int]]
    probabilities: NDArray[np.float32]


class _Window(NamedTuple):
    """The number of a text, the tokens that the model reads, and those of them that take their tags from here."""

    text: int
    read: slice
    own: slice


class TokenClassifier:
    def __init__(self, pretrained: Pretrained, device: str, threads: int | None) -> None:
        config = pretrained.config
        self.tags: list[str] = [config.id2label[number] for number in range(config.num_labels)]
        self._threads = threads
        self._device = choose_device(device)
        self._model = _load_weights(pretrained).to(self._device)
        self._padding_id = pretrained.tokenizer.pad_token_id or 0
        self._tokenizer = pretrained.backend
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True  # A `[SEP]` in a text is only text.
        sample = self._tokenizer.encode("a")
        content = [position for position, sequence in enumerate(sample.sequence_ids) if sequence is not None]
        self._prefix = sample.ids[: content[0]]
        self._suffix = sample.ids[content[-1] + 1 :]
        limit = min(pretrained.position_limit, pretrained.tokenizer.model_max_length, _MAX_WINDOW_TOKENS)
        self._window_tokens = limit - len(self._prefix) - len(self._suffix)

    def fingerprint(self) -> str:
        weights = (tensor.cpu().numpy().tobytes() for tensor in self._model.state_dict().values())
        return digest(chain(weights, [repr(self.tags), self._tokenizer.to_str()]))

    def classify(self, texts: Sequence[str]) -> list[ClassifiedText]:
        encodings = self._tokenizer.encode_batch(list(texts), add_special_tokens=False)
        ids = [encoding.ids for encoding in encodings]
        probabilities = [np.empty((len(own), len(self.tags)), np.float32) for own in ids]
        windows = [window for number, own in enumerate(ids) for window in self._windows(number, len(own))]
        for batch in chunked(sorted(windows, key=_length), _length, _BATCH_TOKENS):
            rows = self._run([ids[window.text][window.read] for window in batch])
            for (text, read, own), row in zip(batch, rows, strict=True):
                probabilities[text][own] = row[own.start - read.start : own.stop - read.start]
        return [ClassifiedText(each.offsets, own) for each, own in zip(encodings, probabilities, strict=True)]

    def _windows(self, text: int, count: int) -> Iterator[_Window]:
        """Every token is tagged once, with an eighth of a window or more of context on each side that has any."""
        context = self._window_tokens // 8
        own_start = 0
        while own_start < count:
            start = max(0, min(own_start - context, count - self._window_tokens))
            stop = min(count, start + self._window_tokens)
            own_stop = count if stop == count else stop - context
            yield _Window(text, slice(start, stop), slice(own_start, own_stop))
            own_start = own_stop

    def _run(self, rows: Sequence[list[int]]) -> NDArray[np.float32]:
        """`[row, token, tag]`, from each row's first token of text on."""
        rows = [[*self._prefix, *row, *self._suffix] for row in rows]
        width = max(map(len, rows))
        ids = torch.tensor([row + [self._padding_id] * (width - len(row)) for row in rows], device=self._device)
        attention = torch.tensor([[1] * len(row) + [0] * (width - len(row)) for row in rows], device=self._device)
        with using_threads(self._threads), torch.inference_mode():
            logits = self._model(input_ids=ids, attention_mask=attention).logits
        return logits[:, len(self._prefix) :].softmax(dim=-1).cpu().numpy()


def _length(window: _Window) -> int:
    return window.read.stop - window.read.start


def _load_weights(pretrained: Pretrained) -> torch.nn.Module:
    try:
        with quietly(), without_conversion():
            model, report = AutoModelForTokenClassification.from_pretrained(
                pretrained.name,
                config=pretrained.config,
                revision=pretrained.revision,
                dtype=torch.float32,
                trust_remote_code=False,
                use_kernels=False,  # On a GPU, transformers would download kernels from the hub and run them.
                output_loading_info=True,
            )
    except Exception as error:  # Network, hub and safetensors errors share no base class.
        message = f"cannot load the model's weights: {first_line(error)}"
        raise ModelError(message, pretrained.name, "Download or copy the folder again.") from None
    if missing := sorted(report["missing_keys"]):
        message = f"lacks {len(missing)} of the model's weights, such as {missing[0]}"
        raise ModelError(message, pretrained.name, "Check that config.json and the weights belong together.")
    return model.eval()

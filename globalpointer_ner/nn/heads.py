"""GlobalPointer (https://kexue.fm/archives/8373) and its efficient form (https://kexue.fm/archives/8877).

Both score a band, `[batch, label, start, width]`: entry (i, w) is the span from token i to token i + w. Entries that
run past the last token are finite and meaningless; the mask of candidates leaves them out.
"""

from torch import Tensor, cat, nn
from torch.nn.functional import pad

from globalpointer_ner.nn.rope import rotate


class GlobalPointer(nn.Module):
    """A query and a key for each label."""

    def __init__(self, hidden_size: int, label_count: int, head_size: int, rope: bool) -> None:
        super().__init__()
        self.label_count, self.head_size, self.rope = label_count, head_size, rope
        self.pointers = _lecun_linear(hidden_size, label_count * 2 * head_size)

    def forward(self, states: Tensor, width: int) -> Tensor:
        """`[batch, token, hidden]` to `[batch, label, start, width]`."""
        vectors = self.pointers(states).unflatten(-1, (self.label_count, 2, self.head_size)).permute(3, 0, 2, 1, 4)
        queries, keys = (rotate(vectors) if self.rope else vectors).unbind()
        return band_products(queries, keys, width) / self.head_size**0.5


class EfficientGlobalPointer(nn.Module):
    """One query and key for all labels, plus a start and an end term for each."""

    def __init__(self, hidden_size: int, label_count: int, head_size: int, rope: bool) -> None:
        super().__init__()
        self.label_count, self.head_size, self.rope = label_count, head_size, rope
        self.shared = _lecun_linear(hidden_size, 2 * head_size)
        self.pointers = _lecun_linear(2 * head_size, label_count * 2)

    def forward(self, states: Tensor, width: int) -> Tensor:
        """`[batch, token, hidden]` to `[batch, label, start, width]`."""
        shared = self.shared(states)
        vectors = shared.unflatten(-1, (1, 2, self.head_size)).permute(3, 0, 2, 1, 4)
        queries, keys = (rotate(vectors) if self.rope else vectors).unbind()
        starts, ends = (self.pointers(shared) / 2).unflatten(-1, (self.label_count, 2)).permute(3, 0, 2, 1).unbind()
        end_band = pad(ends, (0, width - 1)).unfold(-1, width, 1)
        return band_products(queries, keys, width) / self.head_size**0.5 + starts[..., None] + end_band


def band_products(queries: Tensor, keys: Tensor, width: int) -> Tensor:
    """`result[..., i, w] = queries[..., i] · keys[..., i + w]`, in memory linear in length.

    Args:
        queries, keys: `[batch, label, token, size]`.
    """
    length = queries.shape[2]
    if length <= 4 * width:
        return _diagonals(pad(queries @ keys.mT, (0, width)), width)
    # A block of `width` starts can only end in its own block of keys or the next.
    blocks = -(-length // width)
    queries = pad(queries, (0, 0, 0, blocks * width - length)).unflatten(2, (blocks, width))
    keys = pad(keys, (0, 0, 0, (blocks + 1) * width - length)).unflatten(2, (blocks + 1, width))
    products = cat([queries @ keys[:, :, :-1].mT, queries @ keys[:, :, 1:].mT], dim=-1)
    return _diagonals(products, width).flatten(2, 3)[:, :, :length]


def _diagonals(matrix: Tensor, width: int) -> Tensor:
    """`result[..., i, w] = matrix[..., i, i + w]`: reading the rows one longer shifts each by its number."""
    rows, columns = matrix.shape[-2:]
    return pad(matrix.flatten(-2), (0, rows)).unflatten(-1, (rows, columns + 1))[..., :width]


def _lecun_linear(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=inputs**-0.5)
    nn.init.zeros_(layer.bias)
    return layer

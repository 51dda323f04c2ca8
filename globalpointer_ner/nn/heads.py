"""GlobalPointer (https://kexue.fm/archives/8373) and its efficient form (https://kexue.fm/archives/8877).

Both score a band, `[batch, label, start, width]`: entry (i, w) is the span from token i to token i + w. Entries that
run past the last token are finite and meaningless; the mask of candidates leaves them out.
"""

from torch import Tensor, cat, nn, no_grad
from torch.linalg import svd
from torch.nn.functional import linear, pad
from torch.utils.checkpoint import checkpoint

from globalpointer_ner.nn.rope import rotate

# Above this many numbers in a batch's queries and keys, 32 MB, labels are scored in groups. A GPU gets 16 times more.
MOST_VALUES = 2**23
# A new head's scores.
PRIOR = -6.0
# A new head's weights as a fraction of LeCun's, so that its scores stay near `PRIOR`.
FIRST_WEIGHTS = 0.3


class GlobalPointer(nn.Module):
    """A query and a key for each label."""

    def __init__(self, hidden_size: int, label_count: int, head_size: int, rope: bool) -> None:
        super().__init__()
        self.label_count = label_count
        self.head_size = head_size
        self.rope = rope
        self.pointers = _lecun_linear(hidden_size, label_count * 2 * head_size)

    def forward(self, states: Tensor, width: int) -> Tensor:
        """`[batch, token, hidden]` to `[batch, label, start, width]`."""
        weight, bias = self.pointers.weight, self.pointers.bias
        values = states.shape[0] * states.shape[1] * len(weight)
        most = MOST_VALUES * (1 if states.device.type == "cpu" else 16)
        if values <= most:
            return self._band(states, weight, bias, width)
        # Queries and keys outweigh the scores that they give, so a few labels' exist at a time, and are made again
        # for the backward pass.
        rows = 2 * self.head_size * max(1, self.label_count * most // values // 8)
        groups = zip(weight.split(rows), bias.split(rows), strict=True)
        return cat([checkpoint(self._band, states, *group, width, use_reentrant=False) for group in groups], dim=1)

    @no_grad()
    def expect_few_entities(self) -> None:
        """Start every score near `PRIOR`, from opposite biases in the dimensions that RoPE turns least.

        Each bias also makes the other side's weights a plain linear sign of a start or an end. Without that, a head
        with few examples may learn one-token entities and never longer ones.
        """
        slow = max(2, self.head_size // 16 * 2)
        size = (-PRIOR * self.head_size**0.5 / slow) ** 0.5
        biases = self.pointers.bias.view(self.label_count, 2, self.head_size)
        biases[:, 0, -slow:], biases[:, 1, -slow:] = size, -size
        self.pointers.weight *= FIRST_WEIGHTS

    def _band(self, states: Tensor, weight: Tensor, bias: Tensor, width: int) -> Tensor:
        count = len(weight) // (2 * self.head_size)
        queries, keys = _queries_and_keys(linear(states, weight, bias), count, self.head_size, self.rope)
        return band_products(queries, keys, width) / self.head_size**0.5


class EfficientGlobalPointer(nn.Module):
    """One query and key for all labels, plus a start and an end term for each."""

    def __init__(self, hidden_size: int, label_count: int, head_size: int, rope: bool) -> None:
        super().__init__()
        self.label_count = label_count
        self.head_size = head_size
        self.rope = rope
        self.shared = _lecun_linear(hidden_size, 2 * head_size)
        self.pointers = _lecun_linear(2 * head_size, label_count * 2)

    def forward(self, states: Tensor, width: int) -> Tensor:
        """`[batch, token, hidden]` to `[batch, label, start, width]`."""
        shared = self.shared(states)
        edges = (self.pointers(shared) / 2).reshape(*states.shape[:2], self.label_count, 2).permute(3, 0, 2, 1)
        queries, keys = _queries_and_keys(shared, 1, self.head_size, self.rope)
        starts, ends = edges.unbind()
        end_band = pad(ends, (0, width - 1)).unfold(-1, width, 1)
        return band_products(queries, keys, width) / self.head_size**0.5 + starts[..., None] + end_band

    @no_grad()
    def expect_few_entities(self) -> None:
        """Start every score near `PRIOR`."""
        self.pointers.bias.fill_(PRIOR)
        self.pointers.weight *= FIRST_WEIGHTS

    @no_grad()
    def favour(self, directions: Tensor) -> None:
        """Add to each label's scores how far a span's first and last states lie along its direction.

        The directions pass through the query's dimensions that RoPE turns least. If there are more labels than a
        query has dimensions, only what they have most in common does.

        Args:
            directions: `[label, hidden]`.
        """
        axes = svd(directions, full_matrices=False).Vh[: self.head_size]
        rows = slice(self.head_size - len(axes), self.head_size)
        self.shared.weight[rows] = axes
        self.pointers.weight[:, rows] += (directions @ axes.T).repeat_interleave(2, dim=0)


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


def _queries_and_keys(vectors: Tensor, count: int, size: int, rope: bool) -> tuple[Tensor, ...]:
    """`[batch, token, count * 2 * size]` to two of `[batch, count, token, size]`."""
    vectors = vectors.reshape(*vectors.shape[:2], count, 2, size).permute(3, 0, 2, 1, 4)
    return (rotate(vectors) if rope else vectors).unbind()


def _diagonals(matrix: Tensor, width: int) -> Tensor:
    """`result[..., i, w] = matrix[..., i, i + w]`: reading the rows one longer shifts each by its number."""
    rows, columns = matrix.shape[-2:]
    return pad(matrix.flatten(-2), (0, rows)).unflatten(-1, (rows, columns + 1))[..., :width]


def _lecun_linear(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=inputs**-0.5)
    nn.init.zeros_(layer.bias)
    return layer

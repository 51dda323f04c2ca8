"""Modules that stand in for an encoder's word embeddings during training, and are then written into its table."""

import torch
from torch import Tensor, nn

from globalpointer_ner.nn.dropout import FastDropout

PROJECTION_WIDTH = 256
PROJECTION_DROPOUT = 0.1
# The fraction of tokens that are blanked in training, so that a model learns to read a new name from its context.
TOKEN_DROPOUT = 0.04
_ROWS_AT_ONCE = 8192


class UsedEmbeddings(nn.Module):
    """Only the rows that the training text uses.

    Adam leaves a row alone until it gets a gradient, so a table of the used rows learns exactly what the whole table
    would. It spares every step the gradient, clipping and update of the rest: often nine tenths of a vocabulary.
    """

    lookup: Tensor

    def __init__(self, table: nn.Embedding, used: Tensor) -> None:
        super().__init__()
        self.used = used
        self.rows = nn.Parameter(table.weight.detach()[used].clone())
        lookup = torch.full((table.num_embeddings,), -1)
        lookup[used] = torch.arange(len(used))
        self.register_buffer("lookup", lookup, persistent=False)
        self.untrained = table.requires_grad_(False).forward  # Not the module, which is the encoder's.

    def forward(self, ids: Tensor) -> Tensor:
        """An id that was not expected reads as the encoder has it, and is not trained."""
        places = self.lookup[ids]
        rows = nn.functional.embedding(places.clamp_min(0), self.rows)
        return torch.where(places[..., None] < 0, self.untrained(ids), rows)

    @torch.no_grad()
    def write_back(self, table: nn.Embedding) -> None:
        """Bring the encoder's own table up to date, before it predicts or is saved."""
        table.weight[self.used.to(self.rows.device)] = self.rows


class ProjectedEmbeddings(nn.Module):
    """A new table whose rows are a small network's output for those of a pretrained table, which stays frozen.

    The network carries what is learned about one token over to similar ones, also to those that training never shows.
    It sees no context, so it folds into the table, and costs nothing in prediction.
    """

    pretrained: Tensor

    def __init__(self, table: nn.Embedding, pretrained: Tensor) -> None:
        super().__init__()
        size = pretrained.shape[1]
        standardised = nn.functional.layer_norm(pretrained - pretrained.mean(0), [size])
        self.register_buffer("pretrained", standardised, persistent=False)
        self.network = nn.Sequential(
            FastDropout(PROJECTION_DROPOUT),
            nn.Linear(size, PROJECTION_WIDTH),
            nn.GELU(),
            nn.Linear(PROJECTION_WIDTH, table.embedding_dim),
            # Left free, the rows grow until they drown the vectors for capitals and breaks that are added to them.
            nn.LayerNorm(table.embedding_dim, elementwise_affine=False),
        )
        table.requires_grad_(False)

    def forward(self, ids: Tensor) -> Tensor:
        distinct, places = ids.unique(return_inverse=True)
        words = nn.functional.embedding(places, self.network(self.pretrained[distinct]).float())
        return words * (torch.rand_like(words[..., :1]) >= TOKEN_DROPOUT) if self.training else words

    @torch.no_grad()
    def write_back(self, table: nn.Embedding) -> None:
        """Bring the encoder's own table up to date, before it predicts or is saved."""
        without_dropout = self.network[1:]
        table.weight.copy_(torch.cat([without_dropout(rows) for rows in self.pretrained.split(_ROWS_AT_ONCE)]))

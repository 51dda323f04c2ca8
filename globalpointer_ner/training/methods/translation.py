"""Translation consistency. For a text x in a language with labels, its translation y, and the task loss L:

    objective = L + w · L(y, against the entities that the model finds in x, carried over to y)

The other values of `statistic` take the sigmoid KL D between claims, which are logits for each label:

    objective = L + w · D(stopgrad claims(x), claims(y))

    presence    "there is an entity": the log-sum-exp of all span scores
    counts      "there are at least 1, 2, 3, 4 entities"
    tokens      "this token is in an entity", for tokens of x and y that are each other's nearest
"""

from torch import Tensor

from globalpointer_ner.config import schema
from globalpointer_ner.inference.decoding import Nesting
from globalpointer_ner.nn.losses import bernoulli_kl, count_logits, presence, span_loss, token_presence
from globalpointer_ner.training.dataset import Dataset
from globalpointer_ner.training.methods.base import Method
from globalpointer_ner.training.methods.span_projection import (
    Projected,
    match_tokens,
    matching_features,
    project_spans,
    well_matched,
)
from globalpointer_ner.training.passes import Passes, decoded

# A span whose logit in the original is between this and 0 is taught neither as an entity nor as none.
DOUBTFUL = -2.0
MOST_COUNTED = 4
# Logits beyond this all mean "certainly", and chasing their exact value would only add noise.
CERTAIN = 8.0
# Far below any real logit are the claims that a text has no room for; nothing can raise those.
_IMPOSSIBLE = -1e3


class TranslationConsistency(Method):
    """A loss that makes the model find in a translation what it finds in the original."""

    term_name = "translation_divergence"
    reads = frozenset({"parallel"})
    cost = 0.7
    settings: schema.TranslationConsistency

    def __init__(self, settings: schema.TranslationConsistency, dataset: Dataset) -> None:
        super().__init__(settings, dataset)
        self.provisional_until = settings.start
        self.decoding = dataset.settings.decoding
        self.nesting = Nesting.of(dataset.settings)

    def term(self, passes: Passes, weight: float) -> Tensor:
        statistic = self.settings.statistic
        original = passes.references()
        clean = original.clean()
        scores = passes.scores[0]
        candidates = passes.batch.candidates
        reference = clean.scores, original.batch.candidates
        translated = scores, candidates
        if statistic in ("presence", "counts"):
            claims = summarise(*reference, statistic), summarise(*translated, statistic)
            return passes.mean(translation_divergence(*claims))
        features = (
            matching_features(original.embeddings, clean.encoded),
            matching_features(passes.embeddings, passes.encoded),
        )
        contents = original.batch.content, passes.batch.content
        partners, matched = match_tokens(*features, *contents)
        if statistic == "tokens":
            claims = token_presence(*reference), token_presence(*translated)
            return passes.mean(aligned_divergence(*claims, partners, matched))

        def projected(min_logit: float) -> Projected:
            entities = decoded(clean.scores - min_logit, original.batch.candidates, self.decoding, self.nesting)
            return project_spans(entities, partners, matched, *translated)

        spans, usable = projected(0)
        plausible = projected(DOUBTFUL).spans
        losses = span_loss(scores, spans, candidates & (spans | ~plausible))
        return passes.mean(losses * (usable & well_matched(matched, *contents))[:, None])


def summarise(scores: Tensor, candidates: Tensor, statistic: str) -> Tensor:
    """What a text says is present, as logits that need no word alignment: `[batch, label, claim]`."""
    if statistic == "presence":
        return presence(scores, candidates)[..., None]
    return count_logits(scores, candidates, MOST_COUNTED)


def translation_divergence(reference: Tensor, translated: Tensor) -> Tensor:
    """The sigmoid KL between two summaries, with the reference held fixed: `[batch, label]`."""
    possible = translated > _IMPOSSIBLE
    return (bernoulli_kl(reference.detach().clamp(-CERTAIN, CERTAIN), translated) * possible).sum(-1)


def aligned_divergence(reference: Tensor, translated: Tensor, partners: Tensor, matched: Tensor) -> Tensor:
    """`translation_divergence` between the `token_presence` of matched tokens. See `match_tokens`."""
    said = reference.gather(2, partners[:, None].expand_as(translated))
    return translation_divergence(said, translated.masked_fill(~matched[:, None], _IMPOSSIBLE))

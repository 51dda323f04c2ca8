"""Translation consistency. For a text x in a language with labels, its translation y, and the task loss L:

    objective = L + w · T,    T = L(y, against the entities that the model finds in x, carried over to y)

T is how far the model disagrees with itself across languages. A learned w is the multiplier of T ≤ bound · L.
"""

from torch import Tensor

from globalpointer_ner.config import schema
from globalpointer_ner.inference.decoding import Nesting
from globalpointer_ner.nn.losses import span_loss
from globalpointer_ner.training.dataset import Dataset
from globalpointer_ner.training.methods.base import BoundedMethod
from globalpointer_ner.training.methods.multiplier import Multiplier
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
FIRST_WEIGHT = 0.5
MAX_WEIGHT = 2.0
RATE = 0.05


class TranslationConsistency(BoundedMethod):
    """A loss that makes the model find in a translation what it finds in the original."""

    term_name = "translation_divergence"
    reads = frozenset({"parallel"})
    cost = 0.7
    bound = 0.1
    settings: schema.TranslationConsistency

    def __init__(self, settings: schema.TranslationConsistency, dataset: Dataset) -> None:
        super().__init__(settings, dataset)
        self.provisional_until = settings.start
        self.decoding = dataset.settings.decoding
        self.nesting = Nesting.of(dataset.settings)
        self.multiplier = Multiplier.for_setting(settings.weight, RATE, MAX_WEIGHT, first=FIRST_WEIGHT)

    def term(self, passes: Passes, weight: float) -> Tensor:
        original = passes.references()
        clean = original.clean()
        scores = passes.scores[0]
        candidates = passes.batch.candidates
        features = (
            matching_features(original.embeddings, clean.encoded),
            matching_features(passes.embeddings, passes.encoded),
        )
        contents = original.batch.content, passes.batch.content
        partners, matched = match_tokens(*features, *contents)

        def projected(min_logit: float) -> Projected:
            entities = decoded(clean.scores - min_logit, original.batch.candidates, self.decoding, self.nesting)
            return project_spans(entities, partners, matched, scores, candidates)

        spans, usable = projected(0)
        plausible = projected(DOUBTFUL).spans
        losses = span_loss(scores, spans, candidates & (spans | ~plausible))
        return passes.mean(losses * (usable & well_matched(matched, *contents))[:, None])

"""How far predictions agree across translations, and how much of the language is left in the features."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from globalpointer_ner.documents import Document, Span
from globalpointer_ner.evaluation.scores import Predictions, score
from globalpointer_ner.inference.recognizer import Recognizer

PROBE_UNITS = 200
MIN_PROBE_UNITS = 4
PROBE_TOKENS = 4000

States = Sequence[NDArray[np.float32]]


def model_agreement(
    translations: Mapping[str, Sequence[Document]], recognizer: Recognizer, listed: int = 10
) -> dict[str, Any]:
    """What `gpner agreement --json` prints. The first language is the reference, and each has its own threshold.

    Two units agree when they have the same number of entities of each label, which needs no word alignment.
    """
    found = {
        language: recognizer.in_language(language).predict([each.text for each in documents])
        for language, documents in translations.items()
    }
    gold = {
        language: [document.spans for document in documents]
        for language, documents in translations.items()
        if all(document.entities is not None for document in documents)
    }
    reference = next(iter(translations))
    languages = {}
    disagreements = []
    for language, documents in translations.items():
        overall, with_entities = agreement(found[reference], found[language])
        ceiling = agreement(gold[reference], gold[language]) if {reference, language} <= set(gold) else (None, None)
        languages[language] = {
            "agreement": overall,
            "agreement_with_entities": with_entities,
            "gold_agreement": ceiling[0],
            "gold_agreement_with_entities": ceiling[1],
            "f1": score(documents, found[language])["f1"] if language in gold else None,
        }
        for unit, pair in enumerate(zip(found[reference], found[language], strict=True)):
            if distance := _distance(*pair):
                disagreements.append((distance, language, unit))

    def side(language: str, unit: int) -> dict[str, Any]:
        document = translations[language][unit]
        entities = [{"label": s.label, "text": document.text[s.start : s.end]} for s in found[language][unit]]
        return {"language": language, "location": document.location, "text": document.text, "entities": entities}

    return {
        "reference": reference,
        "units": len(translations[reference]),
        "languages": {language: values for language, values in languages.items() if language != reference},
        "reference_f1": languages[reference]["f1"],
        "probe_accuracy": _probe(translations, recognizer),
        "probe_chance": 1 / len(translations),
        "disagreements": [
            {"difference": distance, "reference": side(reference, unit), "translation": side(language, unit)}
            for distance, language, unit in sorted(disagreements, key=lambda item: -item[0])[:listed]
        ],
    }


def agreement(first: Predictions, second: Predictions) -> tuple[float, float]:
    """The fraction of units that agree: of all, and of those with an entity on either side, where silence scores 0."""
    pairs = list(zip(first, second, strict=True))
    same = [not _distance(one, other) for one, other in pairs]
    active = [agrees for agrees, (one, other) in zip(same, pairs, strict=True) if one or other]
    return sum(same) / len(same), sum(active) / max(1, len(active))


def probe_accuracy(states: Sequence[States]) -> float:
    """How well a new classifier tells a token's language from its state, on units that it was not trained on.

    The adversary's own loss proves little, since a weak adversary is easy to fool.

    Args:
        states: For each language, each unit's `[token, hidden]` states.
    """
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    generator = np.random.default_rng(0)

    def half(parity: int) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        """As many tokens from each language, so that chance is one in their number."""
        tokens = [np.concatenate(units[parity::2]) for units in states]
        count = min(PROBE_TOKENS, *map(len, tokens))
        features = np.concatenate([generator.permutation(own)[:count] for own in tokens])
        return features, np.arange(len(tokens)).repeat(count)

    probe = make_pipeline(StandardScaler(), MLPClassifier((128,), max_iter=15, random_state=0))
    with warnings.catch_warnings(action="ignore"):  # It stops before convergence on purpose.
        probe.fit(*half(0))
    return float(probe.score(*half(1)))


def _probe(translations: Mapping[str, Sequence[Document]], recognizer: Recognizer) -> float | None:
    """`probe_accuracy` on an even sample of the units. None if they are too few."""
    units = [unit for unit in zip(*translations.values(), strict=True) if all(side.text.strip() for side in unit)]
    units = units[:: max(1, len(units) // PROBE_UNITS)][:PROBE_UNITS]
    states = [recognizer.token_states([side.text for side in sides]) for sides in zip(*units, strict=True)]
    return probe_accuracy(states) if states and min(map(len, states)) >= MIN_PROBE_UNITS else None


def _distance(first: Sequence[Span], second: Sequence[Span]) -> int:
    """How many entities one side has, label by label, that the other lacks."""
    one, other = (Counter(span.label for span in spans) for spans in (first, second))
    return ((one - other) + (other - one)).total()

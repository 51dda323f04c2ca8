import random

import pytest
import torch

from globalpointer_ner.training.methods.span_projection import match_tokens, project_spans, well_matched

from support.learning import toy_state

WIDTH = 4


def project(first, second, entities, scores=None):
    """Tokens are numbers, and equal ones translate each other. Spans are (label, first, last)."""
    features = [torch.nn.functional.one_hot(torch.tensor([tokens]), 30).float() for tokens in (first, second)]
    contents = [torch.ones(1, len(tokens), dtype=torch.bool) for tokens in (first, second)]
    marked, own = torch.zeros(1, 2, len(first), WIDTH, dtype=torch.bool), torch.full((1, 2, len(second), WIDTH), -10.0)
    for label, start, last in entities:
        marked[0, label, start, last - start] = True
    for (label, start, last), score in (scores or {}).items():
        own[0, label, start, last - start] = score
    candidates = (torch.arange(len(second))[:, None] + torch.arange(WIDTH) < len(second))[None, None]
    partners, matched = match_tokens(*features, *contents)
    spans, sound = project_spans(marked, partners, matched, own, candidates)
    found = {(label, start, start + width) for _, label, start, width in spans.nonzero().tolist()}
    return found if sound & well_matched(matched, *contents) else None


@pytest.mark.parametrize("seed", range(20))
def test_entities_follow_their_words_wherever_a_translation_moves_them(seed):
    generator, numbers = random.Random(seed), iter(range(30))
    phrases = [[next(numbers) for _ in range(generator.randint(1, WIDTH))] for _ in range(6)]
    labels = {tuple(phrase): generator.randrange(2) for phrase in generator.sample(phrases, seed % 4)}

    def sentence(order):
        tokens = [token for phrase in order for token in phrase]
        return tokens, {(label, *map(tokens.index, (own[0], own[-1]))) for own, label in labels.items()}

    (first, entities), (second, expected) = sentence(phrases), sentence(generator.sample(phrases, 6))
    assert project(first, second, entities) == expected


def test_a_word_without_a_partner_joins_a_span_inside_it_or_where_the_model_believes_so():
    first, name = [0, 1, 2, 3, 4], {(0, 1, 2), (1, 2, 2)}
    assert project(first, [0, 2, 9, 1, 3, 4], name) == {(0, 1, 3), (1, 1, 1)}
    assert project(first, [0, 9, 1, 2, 3, 4], {(0, 1, 2)}) == {(0, 2, 3)}
    assert project(first, [0, 9, 1, 2, 3, 4], {(0, 1, 2)}, {(1, 1, 3): 1.0}) == {(0, 1, 3)}


def test_a_pair_is_skipped_when_an_entity_has_no_counterpart_or_few_words_match():
    assert project([0, 1, 2, 3], [0, 1, 2], {(0, 3, 3)}) is None
    assert project([0, 1, 2, 3, 4], [0, 1, 11, 12, 13, 14], {(0, 1, 1)}) is None
    assert project([0, 1, 2, 3, 4], [0, 1, 2, 12, 13, 14], {(0, 1, 1)}) == {(0, 1, 1)}


def test_a_text_that_translates_itself_is_taught_the_models_own_entities(tmp_path, model):
    state = toy_state(
        tmp_path, None, {"model": {"start_from": str(model), "dropout": 0}, "translation_consistency": {}}
    )
    step = state.streams.step(0)
    (part,) = step.parts
    twice = step.of([part, type(part)("parallel", part.examples, part.examples)])
    terms = state.gradients(0, twice, {"translation_consistency": 1.0})
    # The model is right about its training text, so its own entities are the gold ones.
    assert terms["translation_divergence"] == pytest.approx(terms["loss"], rel=1e-3)

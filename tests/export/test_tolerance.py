import pytest

from globalpointer_ner.documents import Document, Span
from globalpointer_ner.errors import RunError
from globalpointer_ner.export.tolerance import check_loss


def check(texts, lost, entities=1, tolerance=0.5):
    """Before, every entity is found; after, the first `lost` of them are not."""
    spans = tuple(Span(100 * at, 100 * at + 3, "PER") for at in range(entities))
    after = [spans[max(0, lost - entities * number) :] for number in range(texts)]
    return check_loss([Document("Ann".ljust(100) * entities, spans)] * texts, [spans] * texts, after, tolerance)


def test_a_fall_that_could_be_noise_is_kept_with_a_warning(caplog):
    result = check(351, lost=4)
    assert result.before - result.after == pytest.approx(4 / 698) and "too little" in caplog.text
    low, high = result.interval
    assert low < -0.005 < high
    assert check(1, lost=1).after == 0


@pytest.mark.parametrize(("texts", "entities", "lost"), [(351, 1, 20), (10, 1, 10), (1, 300, 100)])
def test_a_loss_that_the_data_shows_is_refused_even_in_one_long_text(texts, entities, lost):
    with pytest.raises(RunError, match="F1 falls from 100"):
        check(texts, lost, entities)


def test_a_sure_loss_within_the_tolerance_is_kept_quietly(caplog):
    assert check(351, lost=20, tolerance=5).interval[1] < 0 and not caplog.text

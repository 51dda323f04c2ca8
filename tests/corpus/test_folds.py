from hypothesis import assume, given
from hypothesis import strategies as st

from globalpointer_ner import Document, Span
from globalpointer_ner.corpus.folds import cut_folds, training_part


def document(text, group=None):
    return Document(f"text {text}", (Span(0, 4, "A"),), group=group)


@given(st.lists(st.builds(document, st.integers(0, 30), st.none() | st.sampled_from("abcdefgh"))), st.integers(2, 5))
def test_every_text_is_judged_once_by_a_model_that_never_saw_it(documents, count):
    documents = documents + [document(f"loose {number}") for number in range(count)]
    folds = cut_folds(documents, count)

    assert len(folds) == count
    assert sorted(number for fold in folds for number in fold) == list(range(len(documents)))
    for fold in folds:
        held = [documents[number] for number in fold]
        texts = {each.text for each in held}
        assume(any(each.text not in texts for each in documents))
        assert not [each for each in training_part(documents, fold) if each.text in texts]


def test_a_line_that_every_article_has_does_not_chain_them_into_one_fold():
    documents = [document(text, f"article {n}") for n in range(10) for text in ("dateline", f"{n} a", f"{n} b")]

    assert [len(fold) for fold in cut_folds(documents, 5)] == [6] * 5


def test_too_few_articles_are_cut_by_text():
    assert [len(fold) for fold in cut_folds([document(n, "one") for n in range(10)], 5)] == [2] * 5


def test_articles_stay_whole_and_a_text_in_other_letters_is_not_trained_on():
    documents = [document(f"{n} {text}", f"article {n}") for n in range(20) for text in "abc"]
    documents += [Document(each.text.upper(), each.spans) for each in documents[::7]]

    for fold in cut_folds(documents, 4):
        held = [documents[number] for number in fold]
        trained = training_part(documents, fold)
        assert not {each.group for each in held} & {each.group for each in trained} - {None}
        assert not {each.text.lower() for each in held} & {each.text.lower() for each in trained}


def test_a_fraction_of_the_training_part_lies_within_every_larger_one():
    documents = [document(number) for number in range(100)]
    quarter, half, whole = (training_part(documents, range(20), fraction) for fraction in (0.25, 0.5, 1))

    assert list(map(len, (quarter, half, whole))) == [20, 40, 80]
    assert {each.text for each in quarter} < {each.text for each in half} < {each.text for each in whole}

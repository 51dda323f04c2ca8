import random
import weakref

from globalpointer_ner import Document, Entity
from globalpointer_ner.annotation import shortlist
from globalpointer_ner.annotation.shortlist import Shortlist, count_words


def offer(kept, text, chance, **extra):
    """The text's first word is an entity with this chance."""
    word = text.split()[0]
    kept.offer(Document(text, extra=extra), [Entity(0, len(word), "A", word, chance)])


def best(count, offers):
    kept = Shortlist(count)
    for text, chance in offers:
        offer(kept, text, chance)
    return [document.text for document in kept.best()]


def test_doubt_counts_for_its_length():
    long, short, sure, surely_not = "a " + "b " * 30, "c d", "e f", "g h"

    assert best(2, [(sure, 0.999), (long, 0.5), (surely_not, 0.001), (short, 0.3)]) == [short, long]


def test_a_doubt_that_a_chosen_text_will_answer_is_not_asked_again():
    assert best(2, [("Ann a b", 0.5), ("ANN c d", 0.45), ("Kai e f", 0.1)]) == ["Ann a b", "Kai e f"]


def test_a_flood_of_near_copies_does_not_push_out_a_different_text(monkeypatch):
    monkeypatch.setattr(shortlist, "_WAITING_TEXTS", 20)
    flood = [(f"Order{n} was sent on day {n}", 0.5) for n in range(100)]

    assert best(2, [*flood[:50], ("Kai left the town", 0.05), *flood[50:]]) == [flood[0][0], "Kai left the town"]


def test_texts_without_doubt_or_words_still_fill_the_list_unlike_each_other():
    offers = [("a b c", 0.0), ("a b c !", 0.0), ("d e f", 0.0), ("???", 0.0)]

    assert set(best(3, offers)) == {"a b c", "d e f", "???"}
    assert len(best(4, offers)) == 4


def test_a_stream_gives_what_sorting_would_and_few_texts_are_held(monkeypatch):
    monkeypatch.setattr(shortlist, "_WAITING_TEXTS", 50)
    generator, kept, held, most = random.Random(0), Shortlist(5), weakref.WeakSet(), 0
    words = {"".join(generator.choices("abcdefghijklmnop", k=8)): generator.random() / 2 for _ in range(1000)}

    class Token:
        pass

    # In rising order every text is the best so far, which is the worst case.
    for word in sorted(words, key=words.get):
        held.add(token := Token())
        offer(kept, word, words[word], token=token)
        most = max(most, len(held))

    assert [document.text for document in kept.best()] == sorted(words, key=words.get)[:-6:-1]
    assert most <= 56


def test_words_are_counted_in_scripts_without_spaces_too():
    assert [count_words(text) for text in ("Mira, hello!", "2031年去北京", "हिन्दी भाषा")] == [2, 5, 2]

import pytest
from hypothesis import given
from hypothesis import strategies as st

from globalpointer_ner.config.schema import Data
from globalpointer_ner.corpus.hold_out import hold_out
from globalpointer_ner.corpus.passages import cut_passages
from globalpointer_ner.corpus.splits import read_splits
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.errors import Findings

from support.corpus import mentions, write_jsonl


def named(text, **fields):
    return Document(text, (Span(0, len(text.split()[0]), "X"),), **fields)


def held_texts(documents, fraction=0.1):
    return {documents[position].text for position in hold_out(documents, fraction, shuffled=False)}


@given(st.lists(st.integers(0, 10**6), min_size=1, max_size=30), st.randoms())
def test_adding_reordering_or_correcting_data_moves_no_document_to_the_other_side(added, generator):
    def held(numbers, end):
        return held_texts([Document(f"text {number}", (Span(0, end, "X"),)) for number in numbers], 0.2)

    before = held(range(300), 4)
    more = [*range(300), *added]
    generator.shuffle(more)
    assert held(more, 2) & {f"text {number}" for number in range(300)} == before
    assert 40 < len(before) < 80


def test_a_few_documents_still_give_some_dev_and_leave_every_label_in_train():
    assert len(held_texts([named(f"t{number}") for number in range(3)], 0.01)) == 1
    assert not held_texts([Document(f"t{number}", (Span(0, 1, f"L{number}"),)) for number in range(50)], 0.5)


@pytest.mark.parametrize("salt", "abcde")
@pytest.mark.parametrize(("entities", "least"), [(30, 6), (200, 30)])
def test_dev_grows_until_it_has_enough_entities_or_a_fifth_of_them(salt, entities, least):
    documents = [named(f"{salt} name {number}") for number in range(entities)]
    empty = [Document(f"{salt} none {number}", ()) for number in range(400)]

    held = held_texts(documents + empty)

    assert least <= sum("name" in text for text in held) <= least + 6
    assert len(held) < 0.41 * (entities + 400)


def test_a_text_is_on_one_side_whatever_its_spacing_case_or_article():
    documents = [
        named(text, group=f"article {number}")
        for number in range(100)
        for text in (f"Story {number} begins", f"Story {number} ends", "By our reporter, Oslo")
    ]
    documents += [named(f"STORY  {number} BEGINS") for number in range(100)]

    held = held_texts(documents)

    assert held and all(text.endswith("ends") for text in held)


@pytest.mark.parametrize("files", [10, 30])
def test_each_of_many_files_stays_on_one_side(tmp_path, files):
    for file in range(files):
        write_jsonl(tmp_path / f"{file}.jsonl", [named(f"case {file} line {line}") for line in range(300)])

    made = read_splits(Data(train=str(tmp_path)), Findings())

    assert not {each.file for each in made.dev} & {each.file for each in made.train}
    assert 0.05 <= len(made.dev) / (300 * files) <= 0.2


def test_a_few_files_are_batches_and_each_gives_dev_some_texts(tmp_path):
    for file in range(3):
        write_jsonl(tmp_path / f"{file}.jsonl", [named(f"batch {file} line {line}") for line in range(200)])

    assert len({each.file for each in read_splits(Data(train=str(tmp_path)), Findings()).dev}) == 3


def test_a_conll_file_without_blank_lines_holds_out_passages(tmp_path):
    (tmp_path / "a").write_text("".join(f"Ann{n} B-PER\nVoss I-PER\nleft O\n. O\n" for n in range(500)))

    made = read_splits(Data(train=str(tmp_path / "a"), rename_labels={"PER": "NAME"}), Findings())

    train, dev = ({mention for each in own for mention in mentions(each)} for own in (made.train, made.dev))
    assert train | dev == {(f"Ann{n} Voss", "NAME") for n in range(500)}
    assert not train & dev and 25 <= len(dev) <= 100
    first = made.held_out[0]
    number = int(first.text.split()[0].removeprefix("Ann"))
    assert first.location_of(first.spans[1]) == f"{tmp_path / 'a'}:{4 * number + 5}"
    assert first.spans[0].label == "PER"


@given(
    st.text("ab .\n北。", min_size=500, max_size=900),
    st.sets(st.builds(lambda start, size: Span(start, start + size, "X"), st.integers(0, 300), st.integers(1, 200))),
)
def test_passages_lose_no_character_and_cut_no_entity(text, spans):
    whole = Document(text, tuple(spans))

    passages = [passage.of([whole]) for passage in cut_passages([whole], 0.1)]

    assert "".join(each.text for each in passages) == text
    assert sorted(mention for each in passages for mention in mentions(each)) == sorted(mentions(whole))


def test_the_article_above_a_files_first_mark_stays_whole(tmp_path):
    articles = [
        "".join(f"Story{story}x{line} B-X\nends O\n\n" for line in range(30 if story == 0 else 8))
        for story in range(20)
    ]
    path = tmp_path / "news.conll"
    path.write_text("-DOCSTART- O\n\n".join(articles), encoding="utf-8")

    splits = read_splits(Data(train=str(path), dev_share=0.2), Findings())

    train, dev = ({document.text.partition("x")[0] for document in side} for side in (splits.train, splits.dev))
    assert dev and len(train | dev) == 20
    assert not train & dev


@pytest.mark.parametrize("order", [1, -1])
def test_loose_texts_beside_a_files_articles_are_divided_one_by_one(tmp_path, order):
    articles = [{"text": f"Story{number} runs on", "doc_id": f"story{number // 5}"} for number in range(300)]
    loose = [{"text": f"Loose{number} runs on"} for number in range(100)]
    rows = [row | {"entities": [{"start": 0, "end": row["text"].index(" "), "label": "X"}]} for row in articles + loose]
    path = write_jsonl(tmp_path / "news.jsonl", rows[::order])

    splits = read_splits(Data(train=str(path), dev_share=0.2), Findings())

    assert all(document.group for document in splits.dev if document.text.startswith("Story"))
    assert 10 <= sum(document.text.startswith("Loose") for document in splits.dev) <= 30


def test_articles_whose_texts_have_one_length_are_held_out_as_often_as_any():
    documents = [named(f"Story{number:04} runs on", group=f"story{number // 5}") for number in range(5000)]

    assert 0.08 < len(held_texts(documents)) / len(documents) < 0.12

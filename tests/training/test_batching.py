import random

from hypothesis import given
from hypothesis import strategies as st

from globalpointer_ner.encoding.batches import group_by_length
from globalpointer_ner.training.batching import BatchOrder, Packing, plan_epoch


@given(st.lists(st.integers(1, 30), min_size=1, max_size=80), st.integers(8, 200), st.sampled_from([0, 0.5, 1]))
def test_an_epoch_holds_every_window_once_within_the_budget(lengths, budget, join):
    batches = plan_epoch("seed", 0, lengths, Packing(budget, 2, 30, join))
    assert sorted(index for batch in batches for row in batch for index in row) == list(range(len(lengths)))
    for batch in batches:
        longest = max(sum(lengths[index] for index in row) for row in batch)
        assert longest <= 30 and (len(batch) == 1 or len(batch) * (longest + 2) <= budget)


def test_a_step_depends_on_its_number_and_seed_but_not_on_what_came_before():
    lengths, packing = random.Random(0).choices(range(1, 30), k=60), Packing(100, 2, 30, 0.5)
    in_order = BatchOrder("a", lengths, packing)
    batches = [in_order.batch(step) for step in range(50)]
    assert [BatchOrder("a", lengths, packing).batch(step) for step in range(50)] == batches
    assert [BatchOrder("b", lengths, packing).batch(step) for step in range(50)] != batches
    first_epoch = in_order.epoch_ends(1)[0]
    assert batches[:first_epoch] != batches[first_epoch : 2 * first_epoch]


def test_a_batch_ends_where_its_padding_would_pass_the_limit():
    lengths = [4, 30, 5, 31, 6]
    assert group_by_length(range(5), lengths, 200) == [[0, 2, 4, 1, 3]]
    assert group_by_length(range(5), lengths, 200, most_padding=3) == [[0, 2, 4], [1, 3]]

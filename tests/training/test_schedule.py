from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from globalpointer_ner.training.schedule import Schedule


def test_the_rate_rises_to_one_and_falls_short_of_zero():
    assert [Schedule(5).rate(step, 0.4) for step in range(5)] == [0.5, 1, 0.75, 0.5, 0.25]


def test_a_revision_spreads_what_is_left_evenly_over_the_new_steps():
    revised = Schedule(4).revised(2, 7)
    assert [revised.progress(step) for step in range(8)] == pytest.approx([0, 0.25, 0.5, 0.6, 0.7, 0.8, 0.9, 1])


@given(st.integers(2, 60), st.lists(st.tuples(st.floats(0, 1), st.integers(2, 40)), max_size=4))
def test_a_revision_changes_no_step_before_it_and_progress_still_rises_to_one(first, changes):
    schedule, last = Schedule(first), 0
    for where, more in changes:
        last += 1 + int(where * (schedule.steps - last - 2))
        before, schedule = schedule, schedule.revised(last, last + more)
        assert all(schedule.rate(step, 0.1) == before.rate(step, 0.1) for step in range(last))
    progress = [schedule.progress(step) for step in range(schedule.steps + 1)]
    assert all(earlier < later for earlier, later in pairwise(progress)) and progress[-1] == pytest.approx(1)
    assert all(0 < schedule.rate(step, 0.1) <= 1 for step in range(schedule.steps))

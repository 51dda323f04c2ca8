"""The order of turns, counted in the model's steps: with a slice of no time, each step is one turn."""

import asyncio
import random
import threading
from functools import partial

import pytest

from globalpointer_ner.server import batcher
from globalpointer_ner.server.app import tag_in_steps
from globalpointer_ner.server.batcher import Batcher

from support.serving import Echo


class Stepper:
    """Takes a step for each 1,000 characters, and records the first letter of the work that had it."""

    def __init__(self):
        self.turns = []

    def steps(self, texts, threshold):
        for _ in range(sum(map(len, texts)) // 1000):
            self.turns.append(texts[0][0])
            yield []
        self.turns.append(texts[0][0])
        yield [[text] for text in texts]


@pytest.fixture(autouse=True)
def one_step_a_slice(monkeypatch):
    monkeypatch.setattr(batcher, "SLICE_SECONDS", 0)
    monkeypatch.setattr(batcher, "QUIET_SECONDS", 0)


def run(story, steps):
    async def main():
        shared = Batcher(steps, 256)
        worker = asyncio.create_task(shared.run())
        try:
            return await asyncio.wait_for(story(shared), 60)
        finally:
            worker.cancel()

    return asyncio.run(main())


@pytest.mark.parametrize("large", ["A", "ABCDEFGH"])
def test_short_requests_on_each_others_heels_wait_two_turns_at_most_and_every_large_one_moves_on(large):
    model = Stepper()

    async def story(shared):
        others = asyncio.gather(*(shared.submit([letter * 30_000]) for letter in large))
        waits = []
        while not others.done():
            for _ in range(len(waits) % 7):
                await asyncio.sleep(0)
            before = len(model.turns)
            assert await shared.submit(["short"]) == [["short"]]
            waits.append(model.turns.index("s", before) - before + 1)
        return waits

    waits = run(story, model.steps)
    assert len(waits) > 10 and max(waits) <= 3
    assert set(model.turns[: 3 * len(large)]) >= set(large)


@pytest.mark.parametrize("arrives_in", range(1, 7))
def test_a_short_request_has_the_very_next_turn_whichever_large_one_is_under_way(arrives_in):
    turns, may_go = [], threading.Event()

    class Held(Stepper):
        def steps(self, texts, threshold):
            for step in super().steps(texts, threshold):
                turns[:] = self.turns
                assert len(turns) < arrives_in or may_go.wait(60)
                yield step

    async def story(shared):
        large = [shared.submit([letter * 9000]) for letter in "ABC"]
        while len(turns) < arrives_in:
            await asyncio.sleep(0)
        short = shared.submit(["short"])
        await asyncio.sleep(0)
        may_go.set()
        await asyncio.gather(short, *large)

    run(story, Held().steps)
    assert turns.index("s") == arrives_in


def test_a_model_that_cannot_pause_is_given_a_large_request_in_pieces():
    echo = Echo()

    async def story(shared):
        large = shared.submit(["page " * 100] * 400)
        while not echo.batches:
            await asyncio.sleep(0)
        await shared.submit(["short"])
        return await large

    assert len(run(story, partial(tag_in_steps, echo))) == 400
    assert echo.batches.index(["short"]) < len(echo.batches) / 2


def test_work_that_nobody_waits_for_ends_with_the_turn_under_way():
    model = Stepper()

    async def story(shared):
        dropped, kept = (shared.submit([letter * 50_000]) for letter in "AB")
        while model.turns.count("A") < 3:
            await asyncio.sleep(0)
        dropped.cancel()
        had = model.turns.count("A")
        await kept
        return had

    had = run(story, model.steps)
    assert model.turns.count("A") <= had + 1 and model.turns.count("B") == 51


@pytest.mark.parametrize("seed", range(5))
def test_any_mix_of_sizes_and_departures_gives_each_who_stays_its_own_answer(seed):
    chance = random.Random(seed)
    sizes = [[chance.choice([1, 30, 900, 6000]) for _ in range(chance.randint(1, 4))] for _ in range(60)]
    requests = [[f"{number} {'x' * size}" for size in own] for number, own in enumerate(sizes)]

    async def story(shared):
        tasks = []
        for texts in requests:
            tasks.append(shared.submit(texts))
            await asyncio.sleep(chance.choice([0, 0, 0, 0.001]))
            if chance.random() < 0.3:
                chance.choice(tasks).cancel()
        await asyncio.wait(tasks)
        assert shared.waiting == 0
        return {number: task.result() for number, task in enumerate(tasks) if not task.cancelled()}

    answers = run(story, Stepper().steps)
    assert len(answers) > 30 and answers == {number: [[text] for text in requests[number]] for number in answers}


def test_a_lone_client_never_waits_for_company_and_clients_that_were_answered_together_share_a_batch(monkeypatch):
    monkeypatch.setattr(batcher, "QUIET_SECONDS", 600)  # Longer than the story may take.
    echo = Echo()

    async def story(shared):
        for text in "ab":
            await shared.submit([text])
        await asyncio.gather(shared.submit(["c"]), shared.submit(["d"]))
        early = shared.submit(["e"])
        await asyncio.sleep(0.02)
        await asyncio.gather(early, shared.submit(["f"]))

    run(story, partial(tag_in_steps, echo))
    assert echo.batches == [["a"], ["b"], ["c", "d"], ["e", "f"]]

"""Tag blocks of text, one a turn, with gpner or with the `pipeline` of transformers."""

from collections.abc import Callable

from clock import JOB, await_turn, finish, given, now, peak_megabytes

Tagger = Callable[[list[str]], list[list[tuple[int, int, str]]]]


def ours() -> Tagger:
    from globalpointer_ner import Recognizer

    recognizer = Recognizer.load(JOB["model"], device="cpu", threads=JOB["threads"])
    return lambda texts: [[entity.key for entity in entities] for entities in recognizer.predict(texts)]


def theirs() -> Tagger:
    from transformers import pipeline

    tag = pipeline("token-classification", JOB["model"], aggregation_strategy="first", device="cpu")
    return lambda texts: [
        [(int(entity["start"]), int(entity["end"]), entity["entity_group"]) for entity in entities]
        for entities in tag(texts, batch_size=JOB["batch"])
    ]


tagger, blocks = theirs() if "batch" in JOB else ours(), given("blocks")
tagger(blocks[0][:8])
found, seconds = [], 0.0
for block in blocks:
    await_turn()
    started = now()
    found += tagger(block)
    seconds += now() - started
finish(seconds=seconds, megabytes=peak_megabytes(), by_character=found)

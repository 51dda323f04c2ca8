"""SpanMarker under its own `Trainer`. It pads every sample, so its lengths are set far below their defaults."""

import timed_trainer
from clock import JOB, finish, given
from datasets import Dataset, disable_progress_bars
from span_marker import SpanMarkerModel, Trainer
from transformers import set_seed

set_seed(JOB["seed"])
disable_progress_bars()
tags, train = given("tags"), given("train")
model = SpanMarkerModel.from_pretrained(
    JOB["encoder"], labels=tags, model_max_length=72, marker_max_length=24, entity_max_length=4
)
dataset = Dataset.from_list(
    [{"tokens": sentence["words"], "ner_tags": [*map(tags.index, sentence["tags"])]} for sentence in train]
)
trainer = Trainer(model, timed_trainer.arguments(), train_dataset=dataset)
# A sentence is spread over several samples of equal cost, so a step is worth its share of an epoch.
result = timed_trainer.train(trainer, lambda: JOB["epoch_tokens"] * JOB["batch"] / len(trainer.train_dataset))
found = model.predict([sentence["words"] for sentence in given("scored")], batch_size=8)
finish(
    **result,
    by_word=[[(each["label"], each["word_start_index"], each["word_end_index"] - 1) for each in own] for own in found],
)

"""A transformers token classifier under `Trainer`, with a BIO tag on each word's first token."""

from typing import Any

import timed_trainer
import torch
from clock import JOB, finish, given
from seqeval.metrics.sequence_labeling import get_entities
from transformers import (
    AutoModelForTokenClassification,
    AutoTokenizer,
    DataCollatorForTokenClassification,
    Trainer,
    set_seed,
)

IGNORED = -100

set_seed(JOB["seed"])
tags = given("tags")
tokenizer = AutoTokenizer.from_pretrained(JOB["encoder"], model_max_length=512)
depth = {"num_hidden_layers": JOB["layers"]} if JOB["layers"] else {}
model = AutoModelForTokenClassification.from_pretrained(JOB["encoder"], id2label=dict(enumerate(tags)), **depth)
model.get_input_embeddings().requires_grad_(not JOB["frozen"])
collate = DataCollatorForTokenClassification(tokenizer)


def encode(sentence: dict[str, Any]) -> dict[str, Any]:
    encoded = tokenizer(sentence["words"], is_split_into_words=True, truncation=True)
    words = encoded.word_ids()
    labels = [
        IGNORED if word is None or word == before else tags.index(sentence["tags"][word])
        for before, word in zip([None, *words], words, strict=False)
    ]
    return {**encoded, "labels": labels}


@torch.no_grad()
def predict(sentences: list[dict[str, Any]]) -> list[list[tuple[str, int, int]]]:
    """Each sentence's entities, as label, first word and last word."""
    found = {}
    order = sorted(range(len(sentences)), key=lambda index: len(sentences[index]["words"]))
    for start in range(0, len(order), 16):
        indices = order[start : start + 16]
        words = [sentences[index]["words"] for index in indices]
        batch = tokenizer(words, is_split_into_words=True, truncation=True, padding=True, return_tensors="pt")
        for row, best in enumerate(model(**batch).logits.argmax(-1).tolist()):
            places = (batch.word_to_tokens(row, word) for word in range(len(words[row])))
            found[indices[row]] = get_entities([tags[best[place.start]] if place else "O" for place in places])
    return [found[index] for index in range(len(sentences))]


masks = []
model.register_forward_pre_hook(lambda _, __, inputs: masks.append(inputs["attention_mask"]), with_kwargs=True)
sampling = {"train_sampling_strategy": "group_by_length"} if JOB["grouped"] else {}
examples = [*map(encode, given("train"))]
trainer = Trainer(model, timed_trainer.arguments(**sampling), data_collator=collate, train_dataset=examples)
result = timed_trainer.train(trainer, lambda: int((masks.pop().sum(1) - 2).sum()))
model.eval()
if JOB["keep"]:
    trainer.save_model(JOB["keep"])
finish(**result, by_word=predict(given("scored")))

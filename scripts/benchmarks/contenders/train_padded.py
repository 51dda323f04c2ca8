"""A dense GlobalPointer on rows padded to 128 tokens, with bert4torch's layer and loss."""

import random
from typing import Any

import torch
from bert4torch.layers import GlobalPointer
from bert4torch.losses import MultilabelCategoricalCrossentropy
from clock import JOB, Budget, finish, given
from seqeval.metrics.sequence_labeling import get_entities
from transformers import AutoModel, AutoTokenizer, set_seed

LENGTH = 128

set_seed(JOB["seed"])
labels = sorted({tag[2:] for tag in given("tags")} - {""})
tokenizer = AutoTokenizer.from_pretrained(JOB["encoder"], model_max_length=LENGTH)
encoder = AutoModel.from_pretrained(JOB["encoder"])
head = GlobalPointer(encoder.config.hidden_size, len(labels), 64)
model, loss = torch.nn.ModuleList([encoder, head]).train(), MultilabelCategoricalCrossentropy()


def forward(sentences: list[dict[str, Any]], padding: str) -> tuple[Any, torch.Tensor]:
    words = [sentence["words"] for sentence in sentences]
    batch = tokenizer(words, is_split_into_words=True, truncation=True, padding=padding, return_tensors="pt")
    with torch.autocast("cpu", enabled=JOB["precision"] == "bf16"):
        states = encoder(**batch).last_hidden_state
    return batch, head(states.float(), batch["attention_mask"])


@torch.no_grad()
def predict(sentence: dict[str, Any]) -> list[tuple[str, int, int]]:
    batch, scores = forward([sentence], "longest")
    words = batch.word_ids()
    found = {(labels[label], words[first], words[last]) for label, first, last in (scores[0] > 0).nonzero().tolist()}
    return [each for each in found if None not in each]


train, optimiser = given("train"), torch.optim.AdamW(model.parameters(), JOB["rate"], fused=True)
budget = Budget()
schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, budget.rate_share)
while not budget.spent:
    sentences = random.sample(train, JOB["batch"])
    batch, scores = forward(sentences, "max_length")
    gold = torch.zeros_like(scores)
    for row, sentence in enumerate(sentences):
        for label, first, last in get_entities(sentence["tags"]):
            if (start := batch.word_to_tokens(row, first)) and (end := batch.word_to_tokens(row, last)):
                gold[row, labels.index(label), start.start, end.end - 1] = 1
    loss(scores.flatten(0, 1).flatten(1), gold.flatten(0, 1).flatten(1)).backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimiser.step()
    optimiser.zero_grad()
    budget.count_step(int((batch["attention_mask"].sum(1) - 2).sum()))
    schedule.step()
result = budget.result()
model.eval()
finish(**result, by_word=[*map(predict, given("scored"))])

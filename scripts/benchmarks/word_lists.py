"""CPU time and memory of the `words` tagger, with a list of random names and texts of two lengths."""

import argparse
import random
import resource
import string
import time

from globalpointer_ner import Document
from globalpointer_ner.taggers.words import WordTagger


def random_word(rng: random.Random) -> str:
    return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(4, 9)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=1_000_000)
    entries = parser.parse_args().entries
    rng = random.Random(0)
    names = [" ".join(random_word(rng) for _ in range(rng.randint(1, 3))).title() for _ in range(entries)]
    started = time.process_time()
    tagger = WordTagger({"Name": names})
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{entries:,} entries: {time.process_time() - started:.1f} s to load, {gigabytes:.2f} GB at the peak")
    for words in (125_000, 500_000):
        text = " ".join(rng.choice(names) if rng.random() < 0.1 else random_word(rng) for _ in range(words))
        started = time.process_time()
        [entities] = tagger.tag([Document(text)])
        print(f"{len(text):,} characters: {time.process_time() - started:.2f} s, {len(entities):,} entities")


if __name__ == "__main__":
    main()

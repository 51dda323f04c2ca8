"""Tokenising speed in several scripts, and how its time grows when one line is made ten times as long.

python scripts/benchmarks/tokenising.py [--encoder NAME]
"""

import argparse
import time
from collections.abc import Sequence

from turns import print_table

from globalpointer_ner.config.schema import Model
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.encoding.pretrained import load_pretrained
from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.encoding.windows import cut_windows
from globalpointer_ner.training.planning.model_settings import fit_settings

CHARACTERS = 100_000
SENTENCES = {
    "English": "Mira Voss left Oslo on Monday, and has not come back. ",
    "Hindi": "मीरा सोमवार को दिल्ली से मुंबई गईं और अभी तक नहीं लौटीं। ",
    "Thai": "มีราเดินทางจากกรุงเทพไปเชียงใหม่เมื่อวันจันทร์",
    "Arabic with vowels": "غَادَرَتْ مِيرَا القَاهِرَةَ يَوْمَ الاِثْنَيْنِ. ",
    "decomposed Vietnamese": "Mai ro\u031b\u0300i Ha\u0300 No\u0323\u0302i va\u0300o thu\u031b\u0301 Hai. ",
    "Chinese": "米拉星期一离开了北京。",
    "a list": "Mira Voss\n",
    "HTML": "<td>Mira&nbsp;Voss</td>",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default="google-bert/bert-base-multilingual-cased")
    pretrained = load_pretrained(parser.parse_args().encoder)
    sample = [Document("Mira left", (Span(0, 4, "PER"),))]
    settings = fit_settings(sample, pretrained.backend, Model(), pretrained.position_limit)
    tokenizer = Tokenizer(pretrained.backend, settings.splitting, settings.whole_words)

    def seconds(texts: Sequence[str]) -> float:
        start = time.process_time()
        for text, tokens in zip(texts, tokenizer.encode(texts), strict=True):
            cut_windows(text, tokens, settings.max_length - tokenizer.special_count, settings.max_span)
        return time.process_time() - start

    rows = []
    for name, sentence in SENTENCES.items():
        count = CHARACTERS // len(sentence)
        apart, short = (min(seconds(texts) for _ in range(3)) for texts in ([sentence] * count, [sentence * count]))
        long = seconds([sentence * count * 10])
        rows.append([name, f"{CHARACTERS / apart:,.0f}", f"{CHARACTERS / short:,.0f}", f"{long / short:.1f}"])
    print_table(["", "Characters a second: short texts", "One text", "Time for ten times the text"], rows)


if __name__ == "__main__":
    main()

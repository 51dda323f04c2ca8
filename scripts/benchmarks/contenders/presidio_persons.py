"""The persons that Presidio's default English pipeline finds. Reads a JSON list of texts, and prints their offsets.

Needs `presidio-analyzer` and spaCy's `en_core_web_lg`.
"""

import json
import sys

from presidio_analyzer import AnalyzerEngine

analyzer = AnalyzerEngine()
found = (analyzer.analyze(text, language="en", entities=["PERSON"]) for text in json.load(sys.stdin))
json.dump([[[each.start, each.end] for each in own] for own in found], sys.stdout)

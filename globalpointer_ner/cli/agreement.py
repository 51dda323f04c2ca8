"""`gpner agreement`"""

from typing import Annotated, Any

from typer import Argument, Option

from globalpointer_ner.cli import console, options
from globalpointer_ner.errors import Findings, UsageError


def agreement(
    sides: Annotated[list[str], Argument(metavar="LANG=PATH...", help="Translations; the first is the reference.")],
    model: options.Model,
    show: Annotated[int, Option(min=0, help="List this many of the pairs that disagree most.")] = 5,
    as_json: options.AsJson = False,
    encoding: options.Encoding = None,
    read_options: options.ReadOptions = None,
    device: options.Device = "auto",
    threads: options.Threads = None,
) -> None:
    """Measure how far a model's predictions agree across translations."""
    from globalpointer_ner.corpus.checks import audit_vocabulary
    from globalpointer_ner.corpus.labels import relabel_for_model
    from globalpointer_ner.evaluation.agreement import model_agreement
    from globalpointer_ner.inference.recognizer import Recognizer
    from globalpointer_ner.io.sources import read_translations

    sources = {}
    findings = Findings()
    for side in sides:
        (source,) = options.language_sources(side, read_options, encoding=encoding)
        if not source.language or source.language in sources:
            raise UsageError("needs a language of its own", side, "For example: en=news.en.txt de=news.de.txt")
        sources[source.language] = [source]
    if len(sources) < 2:
        raise UsageError("needs at least two languages", hint="For example: en=news.en.txt de=news.de.txt")
    texts = read_translations(sources, findings, labels=True)
    recognizer = Recognizer.load(model, device=device, threads=threads)
    texts = {language: relabel_for_model(own, recognizer.settings, findings) for language, own in texts.items()}
    audit_vocabulary([document for own in texts.values() for document in own], recognizer.tokenizer, findings)
    findings.log()
    result = model_agreement(texts, recognizer, show)
    if as_json:
        console.print_json(result)
    else:
        _print(result)


def _print(result: dict[str, Any]) -> None:
    keys = ("agreement", "gold_agreement", "agreement_with_entities", "gold_agreement_with_entities", "f1")
    rows = [[result["reference"], "", "", "", "", console.percent(result["reference_f1"], 1)]]
    rows += [[name, *(console.percent(own[key], 1) for key in keys)] for name, own in result["languages"].items()]
    console.print_table(["language", "agreement", "gold's", "where there are entities", "gold's", "F1"], rows)
    accuracy, chance = (console.percent(result[key], 1) for key in ("probe_accuracy", "probe_chance"))
    console.say(f"{result['units']:,} units. Accuracy of a fresh language probe: {accuracy} (chance {chance})")
    for pair in result["disagreements"]:
        console.say("")
        for side in (pair["reference"], pair["translation"]):
            entities = ", ".join(f"{entity['text']} ({entity['label']})" for entity in side["entities"]) or "nothing"
            console.say(f"{side['location']}: {side['text']}\n  {side['language']}: {entities}")

import json
import re
import shlex

from globalpointer_ner import Document, Span, evaluate, read_documents, write_documents

from support.corpus import ROOT, toy_documents
from support.running import gpner
from support.taggers import save_classifier


def test_the_tutorial_leads_from_raw_text_to_a_model_that_beats_its_taggers(tmp_path, monkeypatch, encoder):
    monkeypatch.chdir(tmp_path)
    truth = {}
    for number, document in enumerate(toy_documents(400)):
        text = f"{document.text} {2000 + number}-01-01"
        truth[text] = Document(text, (*document.spans, Span(len(text) - 10, len(text), "DATE")))
    (tmp_path / "raw.txt").write_text("\n".join(truth))
    (tmp_path / "companies.txt").write_text("Bank of Oslo\nBank of Lima\n")
    # A folder of the hub model's name stands in for it. It knows only some of the names.
    known = {"ann": "B-PER", "lena": "B-PER", "kai": "B-MISC", "oslo": "B-LOC", "lima": "B-LOC", "bank": "B-ORG"}
    save_classifier(tmp_path / "dslim/bert-base-NER", ["O", "B-PER", "B-LOC", "B-ORG", "B-MISC"], word_tags=known)

    page = (ROOT / "docs/no-labels.md").read_text()
    for name, content in re.findall(r"```yaml\n# (\S+)\n(.*?)```", page, re.DOTALL):
        (tmp_path / name).write_text(content)
    toy = [f"--set=model.encoder={encoder}", "--set=training.learning_rate=0.01", "--set=training.batch_tokens=256"]
    for line in "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).splitlines():
        program, command, *arguments = shlex.split(line)
        result = gpner(command, *arguments, *[*toy, "--set=training.max_steps=150"] * (command == "train"))
        assert (program, result.status) == ("gpner", 0), result.err
        if command == "suggest":
            corrected = [truth.pop(task["data"]["text"]) for task in json.loads((tmp_path / "next.json").read_text())]
            assert len(corrected) == 100
            write_documents(corrected, "gold.json", format="jsonl")

    never_corrected = list(truth.values())
    weak, first, better = (evaluate(x, never_corrected).f1 for x in ("taggers.yaml", "runs/first", "production.yaml"))
    assert better > max(weak, first) + 0.1
    assert len(read_documents("tagged.jsonl")) == 400

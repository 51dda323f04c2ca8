"""`gpner`: one of our own models or exports."""

from pathlib import Path

from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.taggers.entry import LoadOptions, ModelName, ScoringEntry


class GpnerEntry(ScoringEntry):
    gpner: ModelName

    def load(self, options: LoadOptions) -> Recognizer:
        model = Recognizer.load(self.gpner, device=options.device, threads=options.threads, precision=options.precision)
        return model.in_language(options.language)

    def paths(self) -> list[Path]:
        return [Path(self.gpner)]

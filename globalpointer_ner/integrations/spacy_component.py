"""`nlp.add_pipe("gpner", config={"model": ...})`. spaCy imports this file through the `spacy_factories` entry point."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import srsly
from spacy.language import Language
from spacy.scorer import Scorer, get_ner_prf
from spacy.tokens import Doc, Span, SpanGroup
from spacy.training import Example
from spacy.util import filter_spans, minibatch

from globalpointer_ner.documents import Entity
from globalpointer_ner.errors import ModelError, logger

if TYPE_CHECKING:
    from globalpointer_ner.inference.recognizer import Recognizer


class Component:
    """Puts every entity in `doc.spans[spans_key]`, and the outer ones in `doc.ents`.

    The group's `attrs` hold `scores`, one for each span, and `misaligned`: the `[start, end, label]` of each entity
    that misses spaCy's token edges, and so was widened to whole tokens.

    The model loads on first use. `spacy.load` builds a component before it hands over the saved copy, and by then the
    folder that the config names may be gone.
    """

    def __init__(
        self,
        model: str,
        spans_key: str,
        threshold: float | dict[str, float] | None = None,
        overwrite_ents: bool = False,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.model: str | Path = Path(model).absolute() if Path(model).exists() else model
        self.spans_key = spans_key
        self.threshold = threshold
        self.overwrite_ents = overwrite_ents
        self.device = device
        self.threads = threads

    @cached_property
    def recognizer(self) -> "Recognizer":
        # Every program that uses spaCy imports this file, so the rest of gpner waits until it is needed.
        from globalpointer_ner.inference.recognizer import Recognizer

        return Recognizer.load(self.model, device=self.device, threads=self.threads)

    @property
    def labels(self) -> tuple[str, ...]:
        """The model's labels. Empty while the model is not at hand, since `spacy.load` asks too early."""
        from globalpointer_ner.storage.model_folder import find_model, read_settings

        if "recognizer" in vars(self):
            return tuple(self.recognizer.labels)
        with suppress(ModelError):
            if isinstance(self.model, Path):
                return tuple(read_settings(find_model(self.model)).labels)
        return ()

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            found = self.recognizer.predict([doc.text for doc in batch], threshold=self.threshold)
            if misaligned := sum(map(self._annotate, batch, found)):
                logger.warning(
                    "%d of %d entities miss spaCy's token edges, and were widened to whole tokens. "
                    "doc.spans[%r].attrs['misaligned'] has their exact offsets.",
                    *(misaligned, sum(map(len, found)), self.spans_key),
                )
            yield from batch

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        """The scores that `spacy evaluate` shows: of `doc.ents`, and of the span group if the gold data has it."""
        examples = list(examples)
        scores = dict(get_ner_prf(examples))
        if with_spans := [example for example in examples if self.spans_key in example.reference.spans]:
            name = f"spans_{self.spans_key}"
            scores |= Scorer.score_spans(with_spans, name, getter=self._spans, allow_overlap=True)
        return scores

    def _spans(self, doc: Doc, _: str) -> Iterable[Span]:
        return doc.spans[self.spans_key]

    def _annotate(self, doc: Doc, entities: Sequence[Entity]) -> int:
        """Put the entities on the document, and return how many were widened."""
        scores: dict[tuple[int, int, str], float] = {}
        misaligned = []
        for entity in entities:
            span = doc.char_span(entity.start, entity.end, alignment_mode="expand")
            assert span is not None
            if (span.start_char, span.end_char) != (entity.start, entity.end):
                misaligned.append(list(entity.key))
            key = span.start, span.end, entity.label
            scores[key] = max(entity.score, scores.get(key, 0))
        attrs = {"scores": list(scores.values()), "misaligned": misaligned}
        doc.spans[self.spans_key] = SpanGroup(
            doc, attrs=attrs, spans=[Span(doc, *key) for key in scores], name=self.spans_key
        )
        # Of two labels on one span, filter_spans keeps the first.
        likeliest = [Span(doc, *key) for key in sorted(scores, key=lambda key: -scores[key])]
        if self.overwrite_ents:
            outer = filter_spans(likeliest)
            doc.ents = (*outer, *_clear_of(outer, doc.ents))
        else:
            doc.ents = (*doc.ents, *filter_spans(_clear_of(doc.ents, likeliest)))
        return len(misaligned)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """The pipeline gets its own copy of the model."""
        _write_model(self._files(), Path(path))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self.model = Path(path).absolute()
        vars(self).pop("recognizer", None)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return bytes(srsly.msgpack_dumps(self._files()))

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        self._scratch = tempfile.TemporaryDirectory(prefix="gpner-")
        _write_model(srsly.msgpack_loads(data), Path(self._scratch.name))
        return self.from_disk(self._scratch.name)

    def __getstate__(self) -> tuple[dict[str, Any], bytes]:
        """The settings and the model itself, for a worker that shares no disk with us."""
        settings = {name: value for name, value in vars(self).items() if name not in ("recognizer", "_scratch")}
        return settings, self.to_bytes()

    def __setstate__(self, state: tuple[dict[str, Any], bytes]) -> None:
        vars(self).update(state[0])
        self.from_bytes(state[1])

    def _files(self) -> dict[str, bytes]:
        from globalpointer_ner.storage.model_files import own_files
        from globalpointer_ner.storage.model_folder import find_model

        return {file.name: file.read_bytes() for file in own_files(find_model(self.model))}


@Language.factory(
    "gpner",
    assigns=["doc.ents", "doc.spans", "token.ent_iob", "token.ent_type"],
    default_config={"spans_key": None, "threshold": None, "overwrite_ents": False, "device": "auto", "threads": None},
)
def make_component(
    nlp: Language,
    name: str,
    model: str,
    spans_key: str | None,
    threshold: float | dict[str, float] | None,
    overwrite_ents: bool,
    device: str,
    threads: int | None,
) -> Component:
    return Component(model, spans_key or name, threshold, overwrite_ents, device, threads)


def _clear_of(kept: Iterable[Span], spans: Iterable[Span]) -> list[Span]:
    taken = {token.i for span in kept for token in span}
    return [span for span in spans if taken.isdisjoint(range(span.start, span.end))]


def _write_model(files: dict[str, bytes], folder: Path) -> None:
    from globalpointer_ner.storage.model_files import own_files

    if outside := [name for name in files if Path(name).name != name]:
        raise ModelError(f"the saved component names {outside[0]!r}, which is no file of a model")
    # Of a model that was saved here before, a graph would be loaded in place of the new weights.
    for file in own_files(folder):
        if file.name not in files:
            file.unlink()
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)

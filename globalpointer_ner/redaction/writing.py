"""Write the copies and the table of replacements: all of them, or none."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

from globalpointer_ner.errors import logger
from globalpointer_ner.progress import progress_bar
from globalpointer_ner.redaction.copies import Copy
from globalpointer_ner.redaction.file_redactor import FileRedactor
from globalpointer_ner.redaction.records import Record
from globalpointer_ner.redaction.redactor import RedactedRecord, Redactor
from globalpointer_ner.storage import atomic

_OWNER_ONLY = 0o600


def write_copies(
    copies: Sequence[Copy], folder: Path, table: Path | None, redactor: Redactor, total: int
) -> Counter[str]:
    """Returns the number of replacements by label. `total` is the number of records, for the progress bar."""
    replacements: Counter[str] = Counter()
    done = 0
    revealing_file_names = 0
    with ExitStack() as stack:
        rows = stack.enter_context(_private_file(table)) if table else None
        drafts = stack.enter_context(_staged(folder, [copy.name for copy in copies]))
        report = stack.enter_context(progress_bar("Redacted", "records"))

        def on_record(record: Record, redacted: RedactedRecord) -> None:
            nonlocal done
            done += 1
            report(min(done, total), total, "")
            replacements.update(replacement.label for replacement in redacted.replacements)
            for replacement in dict.fromkeys(redacted.replacements) if rows else ():
                print(json.dumps({"location": record.location, **replacement._asdict()}, ensure_ascii=False), file=rows)

        for copy, draft in zip(copies, drafts, strict=True):
            file_redactor = FileRedactor(redactor, on_record)
            file_redactor.watch([str(copy.name)])
            copy.format.copy(copy.path, copy.source, draft, file_redactor)
            revealing_file_names += file_redactor.holds_watched_name(str(copy.name.with_suffix("")))
    if revealing_file_names:
        logger.warning(
            "The file names of %d of the copies hold a name that was hidden. Rename them.", revealing_file_names
        )
    return replacements


@contextmanager
def _staged(folder: Path, names: Sequence[Path]) -> Iterator[list[Path]]:
    """Where to write files that all get these names in the folder if the block ends without an error."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(prefix=".redacting-", dir=folder) as staging:
            drafts = [Path(staging, str(number)) for number in range(len(names))]
            yield drafts
            for name in names:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
            for draft, name in zip(drafts, names, strict=True):
                draft.replace(folder / name)
    finally:
        if is_new and not any(folder.iterdir()):
            folder.rmdir()


@contextmanager
def _private_file(path: Path) -> Iterator[TextIO]:
    with atomic.write_path(path) as draft:
        draft.touch(_OWNER_ONLY)
        with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
            yield stream
        if path.exists():  # The new file takes its mode.
            path.chmod(_OWNER_ONLY)

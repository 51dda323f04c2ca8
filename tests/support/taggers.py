"""Tagger files, and a stand-in for an LLM's server."""


def tagger_file(folder, entries, name="taggers.yaml"):
    path = folder / name
    path.write_text(f"taggers:\n{entries}\n", encoding="utf-8")
    return path

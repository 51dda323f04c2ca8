"""Copies of documents with their entities replaced, and a measure of what leaks.

A file's format cuts it into `records`. Their fields are decoded into `passages`, and sorted into `parts` by what they
hold. After `tagging`, the `redactor` looks for the found `names` everywhere else in the record, and maps its
`replacements` back to `edits` of the file's own text. `redacting` runs all of it.
"""
